//go:build interop

package master

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A step is one thing that an operator does, to sw1 and sw2.
type step struct {
	name  string
	run   func(*site, *testing.T) map[string]harness.Return
	from  string // the devices that return
	code  int    // the return code of each, or the exit code of the salt command
	holds string // a part of each result
}

func steps() []step {
	const both = "sw1 sw2"
	return []step{
		{"dry run", job("glob", "sw1", "state.highstate", "test=True"), "sw1", 0, `"result": null`},
		{"highstate", salt("sw*", "state.highstate"), both, 0, "Configuration changed!"},
		{"batch", salt("--batch", "1", "sw*", "net.load_config", "text=interface Loopback901"), both, 0, "+interface Loopback901"},
		{"async", async("sw*", "net.load_config", "text=interface Loopback920"), both, 0, "+interface Loopback920"},
		{"compound command", salt("sw*", "test.ping,grains.get", ",", "vendor"), both, 0, `"grains.get": "Arista"`},
		{"exit code", salt("sw1", "state.apply", "missing"), "sw1", 1, "missing"},
		{"grain", job("grain", "os:eos", "grains.get", "os"), both, 0, "eos"},
		{"pillar", job("pillar", "loopback:10.255.0.2", "pillar.get", "bgp:asn"), "sw2", 0, "4200000002"},
		{"compound", job("compound", "G@vendor:arista and not I@loopback:10.255.0.2", "test.ping"), "sw1", 0, "true"},
		{"list", job("list", "sw2", "test.ping"), "sw2", 0, "true"},
		{"pcre", job("pcre", `sw[2-9]`, "test.ping"), "sw2", 0, "true"},
		{"keywords", job("glob", "sw1", "pillar.get", "key=absent", "default={a: [1, 2.5]}"), "sw1", 0, "[1, 2.5]"},
		{"failed function", job("glob", "sw1", "net.load_config", "text=frobnicate all"), "sw1", 1, "frobnicate"},
		{"failed state", job("glob", "sw1", "state.apply", "external", "pillar={external_loopback: nonsense}"), "sw1", 2, "nonsense"},
		{"unknown function", job("glob", "sw1", "no.such"), "sw1", 1, "'no.such' is not available."},
		{"functions", job("glob", "sw1", "sys.list_functions", "net.load_*"), "sw1", 0, "net.load_template"},
		{"mine", (*site).useMine, "sw1", 0, `"sw2": "eos"`},
		{"event", (*site).sendEvent, "sw1", 0, "true"},
		{"new pillar", (*site).refreshPillar, "sw1", 0, "fresh"},
	}
}

// testTakeOver runs the steps with salt-proxy, then with goproxy on salt-proxy's keys, and requires the same outcomes.
func (s *site) testTakeOver(t *testing.T) {
	ids := []string{"sw1", "sw2"}
	want := map[string]map[string]outcome{}
	s.plug(t, ids...)
	if !t.Run("salt-proxy", func(t *testing.T) {
		s.startSaltProxies(t, ids)
		for _, step := range steps() {
			want[step.name] = s.take(t, step)
		}
	}) {
		return
	}

	s.stopAutosign(t)
	s.plug(t, ids...)
	m := s.start(t, harness.Settings{"root_dir": s.master.Dir, "commit_per": "state"}, "--proxyid", "sw1", "--proxyid", "sw2", "--show-secrets")
	m.awaitStart(t, ids...)
	m.awaitState(t, "joined", ids...)
	for _, step := range steps() {
		t.Run(step.name, func(t *testing.T) {
			if diff := cmp.Diff(want[step.name], s.take(t, step)); diff != "" {
				t.Errorf("the outcomes differ (-salt-proxy +goproxy):\n%s", diff)
			}
		})
	}
	t.Run("history", func(t *testing.T) {
		jid := s.call(t, "sw1", addLoopback("903")...).JID
		m.await(t, func() error {
			output, _ := s.output(t, s.binary, "jobs", "-c", m.dir, "--out", "json")
			if jid == "" || !bytes.Contains(output, []byte(jid)) {
				return fmt.Errorf("goproxy jobs lacks %q: %s", jid, output)
			}
			return nil
		})
	})
}

// startSaltProxies starts the second only once the first has made the key pair that they share.
func (s *site) startSaltProxies(t *testing.T, ids []string) {
	var proxies []*harness.Process
	for _, id := range ids {
		proxy, err := s.master.StartProxy(s.ctx, t, id)
		testkit.Must(t, err)
		proxies = append(proxies, proxy)
		_, err = s.bus.Await("salt/auth", 1)
		testkit.Must(t, proxy.Explain(err))
	}
	for i, id := range ids {
		testkit.Must(t, s.master.AwaitPing(proxies[i], id))
	}
}

type outcome struct {
	harness.Outcome
	Retcode   int
	Outputter string
}

func (s *site) take(t *testing.T, step step) map[string]outcome {
	returns := step.run(s, t)
	outcomes := map[string]outcome{}
	for _, id := range strings.Fields(step.from) {
		got, returned := returns[id]
		if !returned {
			t.Fatalf("%s: %s did not return", step.name, id)
		}
		if got.Retcode != step.code || !bytes.Contains(got.Result, []byte(step.holds)) {
			t.Errorf("%s: %s returned code %d and %s, want %d and %s in it", step.name, id, got.Retcode, got.Result, step.code, step.holds)
		}
		observed, err := harness.Observe(got.Answer(), s.ports[id].device.Load())
		testkit.Must(t, err)
		outcomes[id] = outcome{observed, got.Retcode, got.Out}
	}
	if len(returns) != len(outcomes) {
		t.Errorf("%s: %d devices returned, want only %s", step.name, len(returns), step.from)
	}
	return outcomes
}

// job publishes through the client that stays loaded.
func job(match, target string, command ...string) func(*site, *testing.T) map[string]harness.Return {
	return func(s *site, t *testing.T) map[string]harness.Return {
		returns, err := s.master.Publish(harness.Job{Match: match, Target: target, Command: command})
		testkit.Must(t, err)
		return returns
	}
}

// salt runs the salt command, which prints a line of JSON for each device, and other lines between batches.
func salt(args ...string) func(*site, *testing.T) map[string]harness.Return {
	return func(s *site, t *testing.T) map[string]harness.Return {
		output, code := s.command(t, "salt", slices.Concat([]string{"--out=json", "--out-indent=-1", "--timeout=60"}, args)...)
		returns := map[string]harness.Return{}
		for line := range bytes.Lines(output) {
			if bytes.HasPrefix(line, []byte("{")) {
				for id, result := range decode[map[string]json.RawMessage](t, line) {
					returns[id] = harness.Return{Result: result, Retcode: code}
				}
			}
		}
		delete(returns, "jid") // A batch prints these beside the device.
		delete(returns, "retcode")
		return returns
	}
}

// async runs "salt --async", and reads the results from the master's job cache.
func async(args ...string) func(*site, *testing.T) map[string]harness.Return {
	return func(s *site, t *testing.T) map[string]harness.Return {
		output, code := s.command(t, "salt", append([]string{"--async"}, args...)...)
		jid := string(regexp.MustCompile(`\d{20}`).Find(output))
		if jid == "" {
			t.Fatalf("salt --async printed %q", output)
		}
		returns := map[string]harness.Return{}
		testkit.Must(t, harness.Await(s.ctx, func() error {
			var results map[string]json.RawMessage
			testkit.Must(t, s.master.Runner(&results, "jobs.lookup_jid", jid))
			for id, result := range results {
				returns[id] = harness.Return{Result: result, Retcode: code}
			}
			if len(returns) < len(s.ports) {
				return fmt.Errorf("the job cache has %d returns for %s", len(returns), jid)
			}
			return nil
		}))
		return returns
	}
}

// useMine reads on sw1 what sw2 has stored, and then empties the mine, so that the next proxy must fill it again.
func (s *site) useMine(t *testing.T) (returns map[string]harness.Return) {
	s.call(t, "sw2", "mine.update", "mine_functions={system: [{mine_function: grains.get}, os]}")
	testkit.Must(t, harness.Await(s.ctx, func() error { // salt-proxy sends its mine after it has returned.
		if returns = s.publish(t, "sw1", "mine.get", "sw2", "system"); string(returns["sw1"].Result) == "{}" {
			return fmt.Errorf("mine.get returned %s", returns["sw1"].Result)
		}
		return nil
	}))
	var cleared bool
	testkit.Must(t, s.master.Runner(&cleared, "cache.clear_mine", "sw2"))
	if left := s.call(t, "sw1", "mine.get", "sw2", "system"); string(left.Result) != "{}" {
		t.Fatalf("the mine still holds %s", left.Result)
	}
	return returns
}

func (s *site) sendEvent(t *testing.T) map[string]harness.Return {
	s.bus.Forget()
	returns := s.publish(t, "sw1", "event.send", "lab/hello", "{rack: 7}", "row=b")
	wantSuccess(t, returns, "sw1")
	events, err := s.bus.Await("lab/hello", 1)
	testkit.Must(t, err)
	got := decode[struct {
		ID   string
		Data struct {
			Rack int
			Row  string
		}
	}](t, events[0].Data)
	if got.ID != "sw1" || got.Data.Rack != 7 || got.Data.Row != "b" {
		t.Errorf("the event is %s", events[0].Data)
	}
	return returns
}

// refreshPillar adds a key to a pillar file for the length of one job.
func (s *site) refreshPillar(t *testing.T) map[string]harness.Return {
	file := filepath.Join(s.tree, "pillar", "site.sls")
	before, err := os.ReadFile(file)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(file, slices.Concat(before, []byte("\nadded: fresh\n")), 0o644))
	defer func() { testkit.Must(t, os.WriteFile(file, before, 0o644)) }()
	s.call(t, "sw1", "saltutil.refresh_pillar", "wait=True")
	return s.publish(t, "sw1", "pillar.get", "added")
}
