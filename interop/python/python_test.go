//go:build interop

package python

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A step is one job. Its result must contain want, so that two sides cannot agree on having done nothing.
type step struct {
	device, command, want string
	fails, needsSalt      bool
}

func steps() []step {
	return []step{
		{device: "sw1", command: "pillar.item ipam greeting vlans uplinks from", want: "hello from 10.255.0.11"},
		{device: "sw2", command: "grains.item tier rack tenants", want: "202"},
		{device: "sw1", command: "tenants.list", want: "TENANT_2"},
		{device: "sw1", command: "tenants.reads", want: "2"},
		{device: "sw1", command: "tenants.explain 5000", want: "Additional info follows"},
		{device: "sw1", command: "tenants.domain zürich.example", want: "xn--zrich-kva.example"},
		{device: "sw1", command: "tenants.domain a..b", want: "a..b is no domain", fails: true},
		{device: "sw1", command: "tenants.check 5000", want: "VLAN 5000 is out of range", fails: true},
		{device: "sw1", command: "tenants.helpers", want: "seven"},
		{device: "sw2", command: "tenants.hostname", want: "sw2"},
		{device: "sw1", command: "tier.reflects", want: "true"},
		{device: "sw2", command: "tier.reflects", want: "not available", fails: true},
		{device: "sw1", command: "state.show_top", want: "spine"},
		{device: "sw1", command: "state.apply test=True", want: "TO_SW1-PEER2_SPINE"},
		{device: "sw1", command: "state.apply", want: "ntp server 192.0.2.1"},
		{device: "sw2", command: "state.apply", want: "10.255.0.12/32"},
		{device: "sw2", command: "state.apply", want: "Already configured"},
		{device: "sw2", command: "state.apply refused", want: "not today", fails: true},
		{device: "sw2", command: "state.apply broken", want: "ZeroDivisionError", fails: true},
		{device: "sw1", command: "state.apply acl test=True", want: "range 8000 8080", needsSalt: true},
		{device: "sw1", command: "state.apply acl", want: "Configuration changed!", needsSalt: true},
		{device: "sw2", command: "netacl.load_policy_config revision_date=False", want: "192.0.2.0/24", needsSalt: true},
		{device: "sw2", command: "netacl.load_term_config mgmt ssh protocol=tcp destination_port=22 action=accept revision_date=False", want: "mgmt", needsSalt: true},
	}
}

// A side is Salt, or goproxy in one setting, with switches of its own.
type side struct {
	name     string
	hasSalt  bool
	run      func(device string, command []string) harness.Answer
	switches map[string]*eos.Switch
}

// A site is the tree, and a port for each device, behind which the sides' switches take turns.
type site struct {
	ctx     context.Context
	t       *testing.T
	tree    string
	binary  string
	started time.Time
	plugged atomic.Pointer[side]
}

func devices() []string { return []string{"sw1", "sw2"} }

func extPillar() harness.Settings {
	return harness.Settings{"ext_pillar": []harness.Settings{
		{"ipam": harness.Settings{"pool": "10.255.0.0/24", "offset": 10}},
		{"greeting": []string{"hello", "from"}},
	}}
}

func TestTree(t *testing.T) {
	s := newSite(t)
	salt, master := s.startSalt()
	withSalt := harness.Settings{"python": harness.Salt3006.Program("python"), "python_modules": []string{"netacl", "capirca"}}
	asMinion := harness.Settings{"master": "127.0.0.1", "master_port": master.ReturnPort, "pki_dir": filepath.Join(master.Dir, "etc/salt/pki/proxy")}
	local := extPillar().With(harness.Settings{
		"file_roots":   harness.Settings{"base": []string{filepath.Join(s.tree, "salt")}},
		"pillar_roots": harness.Settings{"base": []string{filepath.Join(s.tree, "pillar")}},
	})
	withoutSalt := harness.Settings{"python": harness.Tool("anta", "python")} // it has idna
	ours := []*side{
		s.goproxy("with Salt", local.With(withSalt)),
		s.goproxy("without Salt", local.With(withoutSalt)),
		s.goproxy("from the master", asMinion.With(withoutSalt), "--from-master"),
	}
	for _, step := range steps() {
		want := s.outcome(salt, step)
		for _, side := range ours {
			if step.needsSalt && !side.hasSalt {
				continue
			}
			if diff := cmp.Diff(want, s.outcome(side, step)); diff != "" {
				t.Errorf("%s %s: the outcomes differ (-Salt +goproxy %s):\n%s", step.device, step.command, side.name, diff)
			}
		}
	}
}

func newSite(t *testing.T) *site {
	s := &site{ctx: harness.Lifetime(t), t: t, tree: t.TempDir(), started: time.Now()}
	s.binary = harness.BuildGoproxy(s.ctx, t)
	testkit.Must(t, os.CopyFS(s.tree, os.DirFS("testdata/tree")))
	ports := harness.Settings{}
	for _, id := range devices() {
		server, err := lab.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.plugged.Load().switches[id].ServeHTTP(w, r) }), nil)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		ports[id] = server.Port()
	}
	testkit.Must(t, ports.Write(filepath.Join(s.tree, "pillar/ports.json")))
	return s
}

func (s *site) newSide(name string, run func(string, []string) harness.Answer) *side {
	made := &side{name: name, run: run, switches: map[string]*eos.Switch{}}
	for _, id := range devices() {
		sw, err := eos.New(eos.Options{Name: id, Now: func() time.Time { return s.started }})
		testkit.Must(s.t, err)
		made.switches[id] = sw
	}
	return made
}

// startSalt starts a master that has synced its pillar modules, and a salt-proxy for each device that has synced the rest.
func (s *site) startSalt() (*side, *harness.Master) {
	master := harness.StartMaster(s.ctx, s.t, harness.Salt3006, s.tree, extPillar().With(harness.Settings{"auto_accept": true}))
	testkit.Must(s.t, master.Runner(new(any), "saltutil.sync_pillar"))
	salt := s.newSide("Salt", func(device string, command []string) harness.Answer {
		got, err := master.Call(device, command...)
		testkit.Must(s.t, err)
		return got.Answer()
	})
	s.plugged.Store(salt)
	for _, id := range devices() {
		proxy, err := master.StartProxy(s.ctx, s.t, id)
		testkit.Must(s.t, err)
		testkit.Must(s.t, master.AwaitPing(proxy, id))
	}
	return salt, master
}

func (s *site) goproxy(name string, settings harness.Settings, flags ...string) *side {
	dir := s.t.TempDir()
	settings = settings.With(harness.Settings{"state_dir": "state", "lock_dir": "locks", "commit_per": "state", "tree_quiet_seconds": 0})
	testkit.Must(s.t, settings.Write(filepath.Join(dir, "goproxy.yml")))
	made := s.newSide(name, func(device string, command []string) harness.Answer {
		words := slices.Concat([]string{"call", "-c", dir, "--out", "json", "--show-secrets", "--device", device}, flags, command)
		cmd := harness.Command(s.ctx, s.binary, words...)
		cmd.Env = append(cmd.Env, "PYTHONPATH="+testkit.InCheckout(s.t, "interop/python/testdata/offline"))
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		stdout, err := cmd.Output()
		var results map[string]json.RawMessage
		if json.Unmarshal(stdout, &results) != nil || results[device] == nil {
			s.t.Fatalf("goproxy %q, %s: %v\n%s\n%s", command, name, err, stdout, &stderr)
		}
		return harness.Answer{Result: results[device], Failed: err != nil}
	})
	made.hasSalt = settings["python_modules"] != nil
	return made
}

func (s *site) outcome(of *side, step step) harness.Outcome {
	s.plugged.Store(of)
	answer := of.run(step.device, strings.Fields(step.command))
	if answer.Failed != step.fails || !bytes.Contains(answer.Result, []byte(step.want)) {
		s.t.Errorf("%s %s, %s: failed is %t, want %t and %q in:\n%s", step.device, step.command, of.name, answer.Failed, step.fails, step.want, answer.Result)
	}
	outcome, err := harness.Observe(answer, of.switches[step.device])
	testkit.Must(s.t, err)
	return outcome
}
