package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/value"
)

// minionSite is a site with a Salt master, whose highstate is VLAN 20. That of the local roots is VLAN 10.
type minionSite struct {
	*heldSite
	salt *mastertest.Master
}

func newMinionSite(t *testing.T, count int, options mastertest.Options) *minionSite {
	t.Helper()
	s := &minionSite{heldSite: newHeldSite(t, count), salt: mastertest.Start(t, options)}
	mastertest.WriteKeys(t, filepath.Join(s.dir, "pki"))
	s.configure("")
	for i := range count {
		s.setPillar(i)
	}
	s.salt.SetFile("base", "top.sls", "base: {'*': [vlan]}\n")
	s.salt.SetFile("base", "vlan.sls", vlanState("{{ pillar.get('vlan', 20) }}"))
	return s
}

func acceptingSite(t *testing.T, count int) *minionSite {
	t.Helper()
	return newMinionSite(t, count, mastertest.Options{AutoAccept: true})
}

func vlanState(number string) string {
	return fmt.Sprintf("vlan %s:\n  netconfig.managed:\n    - template_source: vlan %[1]s\n", number)
}

func (s *minionSite) configure(more string) {
	s.write("goproxy.yml", heldSettings+s.salt.Config()+"pki_dir: pki\nacceptance_wait_time: 0.2\n"+more)
}

// loginOf returns a switch's proxy map, with more names and values among its optional_args.
func (s *minionSite) loginOf(i int, more ...any) *value.Dict {
	return value.NewDict("proxytype", "napalm", "driver", "eos", "host", "127.0.0.1", "username", "admin", "password", "admin",
		"optional_args", value.NewDict(append(more, "transport", "http", "port", s.servers[i].Port())...))
}

// setPillar gives a switch its login on the master, and more names and values.
func (s *minionSite) setPillar(i int, more ...any) {
	s.salt.SetPillar(fmt.Sprint("sw", i+1), value.NewDict(append(more, "proxy", s.loginOf(i))...))
}

// join starts the only long-lived proxy, for all the switches, and waits until each would take a job.
func (s *minionSite) join(flags ...string) *daemon {
	s.t.Helper()
	s.salt.AwaitSubscribers(0)
	for i := range s.switches {
		flags = append(flags, "--proxyid", fmt.Sprint("sw", i+1))
	}
	d := s.run(flags...)
	s.await(0, "joined", "status")
	s.salt.AwaitSubscribers(1)
	return d
}

// returned checks a return's code, and its data against a pattern.
func (s *minionSite) returned(load *value.Dict, code int, pattern string) *value.Dict {
	s.t.Helper()
	if load.Get("retcode") != code || load.Get("success") != (code == 0) || !regexp.MustCompile(pattern).MatchString(value.Str(load.Get("return"))) {
		s.t.Errorf("got %s\nwant the retcode %d with %s", value.Str(load), code, pattern)
	}
	return load
}

// ask runs a job on sw1, and checks its return.
func (s *minionSite) ask(code int, pattern, function string, args ...any) *value.Dict {
	s.t.Helper()
	return s.returned(s.salt.Call("sw1", function, args...), code, pattern)
}

// wantVLANs checks which VLANs each switch has, such as "20,30".
func (s *minionSite) wantVLANs(want ...string) {
	s.t.Helper()
	var got []string
	for _, sw := range s.switches {
		var numbers []string
		for _, found := range regexp.MustCompile(`(?m)^vlan (\S+)`).FindAllStringSubmatch(sw.Running(), -1) {
			numbers = append(numbers, found[1])
		}
		got = append(got, strings.Join(numbers, ","))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the switches have the VLANs %q, want %q", got, want)
	}
}

// wantReturners checks who has returned a job, which is final once the proxy has stopped.
func (s *minionSite) wantReturners(jid, want string) {
	s.t.Helper()
	var ids []string
	for _, load := range s.salt.Returns(jid) {
		ids = append(ids, value.Str(load.Get("id")))
	}
	if slices.Sort(ids); strings.Join(ids, " ") != want {
		s.t.Errorf("the job %s was returned by %v, want %q", jid, ids, want)
	}
}

func addVLAN(target string, number int, more ...any) *value.Dict {
	args := value.NewList(mastertest.Keywords("text", fmt.Sprint("vlan ", number)))
	return value.NewDict(append(more, "tgt", target, "fun", "net.load_config", "arg", args)...)
}
