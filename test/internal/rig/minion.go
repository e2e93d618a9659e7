package rig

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

// MinionSite is a site with a Salt master, whose highstate is VLAN 20. That of the local roots is VLAN 10.
type MinionSite struct {
	*Fleet
	Salt *mastertest.Master
}

// NewMinionSite marks the test as parallel, and starts count switches and a master.
func NewMinionSite(t *testing.T, count int, options mastertest.Options) *MinionSite {
	t.Helper()
	s := &MinionSite{Fleet: NewFleet(t, count), Salt: mastertest.Start(t, options)}
	mastertest.WriteKeys(t, filepath.Join(s.Dir, "pki"))
	s.Configure("")
	for i := range count {
		s.SetPillar(i)
	}
	s.Salt.SetFile("base", "top.sls", "base: {'*': [vlan]}\n")
	s.Salt.SetFile("base", "vlan.sls", VLANState("{{ pillar.get('vlan', 20) }}"))
	return s
}

// AcceptingSite is [NewMinionSite] with a master that accepts every key.
func AcceptingSite(t *testing.T, count int) *MinionSite {
	t.Helper()
	return NewMinionSite(t, count, mastertest.Options{AutoAccept: true})
}

// VLANState returns an SLS file that adds one VLAN.
func VLANState(number string) string {
	return fmt.Sprintf("vlan %s:\n  netconfig.managed:\n    - template_source: vlan %[1]s\n", number)
}

// Configure writes the configuration anew, with more lines.
func (s *MinionSite) Configure(more string) {
	s.Write("goproxy.yml", Settings+s.Salt.Config()+"pki_dir: pki\nacceptance_wait_time: 0.2\n"+more)
}

// LoginOf returns a switch's proxy map, with more names and values among its optional_args.
func (s *MinionSite) LoginOf(i int, more ...any) *value.Dict {
	return value.NewDict("proxytype", "napalm", "driver", "eos", "host", "127.0.0.1", "username", "admin", "password", "admin",
		"optional_args", value.NewDict(append(more, "transport", "http", "port", s.Servers[i].Port())...))
}

// SetPillar gives a switch its login on the master, and more names and values.
func (s *MinionSite) SetPillar(i int, more ...any) {
	s.Salt.SetPillar(fmt.Sprint("sw", i+1), value.NewDict(append(more, "proxy", s.LoginOf(i))...))
}

// Join starts the only daemon, for all the switches, and waits until each would take a job.
func (s *MinionSite) Join(flags ...string) *Daemon {
	s.T.Helper()
	s.Salt.AwaitSubscribers(0)
	for i := range s.Switches {
		flags = append(flags, "--proxyid", fmt.Sprint("sw", i+1))
	}
	d := s.Run(flags...)
	s.Await(0, "joined", "status")
	s.Salt.AwaitSubscribers(1)
	return d
}

// Returned checks a return's code, and its data against a pattern.
func (s *MinionSite) Returned(load *value.Dict, code int, pattern string) *value.Dict {
	s.T.Helper()
	if load.Get("retcode") != code || load.Get("success") != (code == 0) || !regexp.MustCompile(pattern).MatchString(value.Str(load.Get("return"))) {
		s.T.Errorf("got %s\nwant the retcode %d with %s", value.Str(load), code, pattern)
	}
	return load
}

// Ask runs a job on sw1, and checks its return.
func (s *MinionSite) Ask(code int, pattern, function string, args ...any) *value.Dict {
	s.T.Helper()
	return s.Returned(s.Salt.Call("sw1", function, args...), code, pattern)
}

// WantVLANs checks which VLANs each switch has, such as "20,30".
func (s *MinionSite) WantVLANs(want ...string) {
	s.T.Helper()
	var got []string
	for _, sw := range s.Switches {
		lines := regexp.MustCompile(`(?m)^vlan (\S+)`).FindAllStringSubmatch(sw.Running(), -1)
		got = append(got, strings.Join(value.Map(lines, func(found []string) string { return found[1] }), ","))
	}
	if !slices.Equal(got, want) {
		s.T.Errorf("the switches have the VLANs %q, want %q", got, want)
	}
}

// WantReturners checks who has returned a job, which is final once the proxy has stopped.
func (s *MinionSite) WantReturners(jid, want string) {
	s.T.Helper()
	ids := value.Map(s.Salt.Returns(jid), func(load *value.Dict) string { return value.Str(load.Get("id")) })
	if slices.Sort(ids); strings.Join(ids, " ") != want {
		s.T.Errorf("the job %s was returned by %v, want %q", jid, ids, want)
	}
}

// AddVLAN returns a master's job that adds a VLAN, with more names and values.
func AddVLAN(target string, number int, more ...any) *value.Dict {
	args := value.NewList(mastertest.Keywords("text", fmt.Sprint("vlan ", number)))
	return value.NewDict(append(more, "tgt", target, "fun", "net.load_config", "arg", args)...)
}
