package platform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/internal/cli"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/modules/selftest"
	"goproxy/internal/program"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// overEOS returns a bench of an EOS switch that is reached by ssh or gnmi, or else by eAPI behind wrap.
func overEOS(t *testing.T, transport string, options eos.Options, wrap func(*eos.Switch) http.Handler) *bench {
	p := platforms(t)[0]
	var sw *eos.Switch
	p.start = func(config string, _ func() time.Time) (_ simulator, err error) {
		options.Name, options.Config = "sw1", eos.GNMIConfig+config+"   protocol https\ninterface Ethernet2\n   speed forced 10000full\n"
		sw, err = eos.New(options)
		return arista{sw}, err
	}
	b := newBench(t, p)
	switch transport {
	case "ssh":
		server, err := lab.ServeSSH(sw)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		b.optionalArgs = fmt.Sprintf("transport: ssh, port: %d, fingerprint: '%s'", server.Port(), server.Fingerprint())
	case "gnmi":
		server, err := lab.ServeGNMI(sw, nil)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		b.optionalArgs = fmt.Sprintf("transport: gnmi, plaintext: true, port: %d", server.Port())
	default:
		server, err := lab.Serve(wrap(sw), nil)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		b.optionalArgs = fmt.Sprintf("transport: http, port: %d", server.Port())
	}
	b.loginWith("admin", rig.LongTimeout)
	return b
}

// benchOver returns a bench for a driver and a transport, as a transcript names them.
func benchOver(t *testing.T, driver, transport string) *bench {
	if driver == "eos" {
		return overEOS(t, transport, eos.Options{}, func(sw *eos.Switch) http.Handler { return sw })
	}
	all := platforms(t)
	return newBench(t, all[slices.IndexFunc(all, func(p platform) bool { return p.driver == driver })])
}

// selftest runs the command, and returns its exit code and the names of the checks by their results.
func (b *bench) selftest(ctx context.Context, flags ...string) (code int, checks map[selftest.Result][]string, said string) {
	var stdout, stderr bytes.Buffer
	words := append([]string{"selftest", "-c", b.Dir, "--device", "sw1", "--out", "json", "--wait", "0s"}, flags...)
	code = cli.Main(ctx, program.New("devel"), cli.Process{Args: words, Stdout: &stdout, Stderr: &stderr, Getenv: os.Getenv})
	var results map[string]struct{ Checks []selftest.Row }
	_ = json.Unmarshal(stdout.Bytes(), &results) // an error is text
	checks = map[selftest.Result][]string{}
	for _, row := range results["sw1"].Checks {
		if checks[row.Result] = append(checks[row.Result], row.Check); row.Result != selftest.Works {
			said += fmt.Sprintln(row)
		}
	}
	return code, checks, said + stderr.String()
}

func TestSelftestPassesEverywhereAndLeavesTheConfig(t *testing.T) {
	t.Parallel()
	timers := []string{"timer, cancelled", "timer, confirmed", "reused checkpoint name", "rollback"}
	for way, works := range map[string][]string{
		"eos/http": append(timers, "banner", "long session name", "large request", "line that may ask"), "eos/ssh": append(timers, "banner"),
		"eos/gnmi": {"banner", "replace"}, "nxos/http": append(timers, "replace"), "nxos_ssh/ssh": timers, "ios/ssh": append(timers, "replace"), "junos/netconf": timers,
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			driver, transport, _ := strings.Cut(way, "/")
			b := benchOver(t, driver, transport)
			b.succeed(b.load(b.secret)...)
			found, files := b.running(), b.sw.Files()

			code, checks, said := b.selftest(t.Context())
			if b.checkHolds(found); code != 0 || !slices.Contains(checks[selftest.Works], "own config") || !slices.Equal(files, b.sw.Files()) {
				t.Errorf("without --write: exit %d, and the files %q: %s", code, b.sw.Files(), said)
			}

			report := filepath.Join(b.Dir, "report.json")
			code, checks, said = b.selftest(t.Context(), "--write", "--replace", "--report", report)
			for _, name := range append(works, "bad line", "commit and save", "config as it was found") {
				if code != 0 || !slices.Contains(checks[selftest.Works], name) {
					t.Fatalf("exit %d, and '%s' should work: %s", code, name, said)
				}
			}
			b.checkHolds(found)
			if text, _ := os.ReadFile(report); bytes.Contains(text, []byte(plantedSecret)) || !bytes.Contains(text, []byte("<masked:")) {
				t.Error("the transcript is not masked")
			}
			recorded, replayed := replay(t, report)
			if diff := cmp.Diff(outcomesOf(recorded), outcomesOf(replayed)); diff != "" {
				t.Errorf("(-recorded +replayed):\n%s\n%v", diff, slices.DeleteFunc(replayed, func(row selftest.Row) bool { return row.Result != selftest.Differs }))
			}
			if transport != "gnmi" { // the last job can still be undone
				b.succeed("net.rollback")
				b.checkHolds(b.old)
			}
		})
	}
}

// rewriting has a switch take each match of a pattern in a request for something else.
func rewriting(pattern, replacement string) func(*eos.Switch) http.Handler {
	return editing(func(_ *eos.Switch, body string) string {
		return regexp.MustCompile(pattern).ReplaceAllString(body, replacement)
	})
}

func editing(edit func(sw *eos.Switch, body string) string) func(*eos.Switch) http.Handler {
	return func(sw *eos.Switch) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(edit(sw, string(body))))
			sw.ServeHTTP(w, r)
		})
	}
}

// keepingCheckpoints has a switch keep a checkpoint as it was first saved.
func keepingCheckpoints() func(*eos.Switch) http.Handler {
	saved := map[string]bool{}
	return editing(func(_ *eos.Switch, body string) string {
		command := regexp.MustCompile(`configure checkpoint save [\w-]+`).FindString(body)
		if command != "" && saved[command] {
			return strings.Replace(body, command, "show clock", 1)
		}
		saved[command] = true
		return body
	})
}

func TestSelftestFindsWhatDiffersOnEOS(t *testing.T) {
	t.Parallel()
	const differs, note = selftest.Differs, selftest.Note
	plain := func(sw *eos.Switch) http.Handler { return sw }
	for name, c := range map[string]struct {
		wrap    func(*eos.Switch) http.Handler
		options eos.Options
		result  selftest.Result
		check   string
	}{
		"no save":             {wrap: rewriting(`write memory`, "show clock"), result: differs, check: "commit and save"},
		"no timer":            {wrap: rewriting(`commit timer [\d:]+`, "commit"), result: differs, check: "timer, cancelled"},
		"endless timer":       {wrap: rewriting(`timer 00:00:01`, "timer 01:00:00"), result: differs, check: "timer, run out"},
		"old checkpoint":      {wrap: keepingCheckpoints(), result: differs, check: "reused checkpoint name"},
		"no restore":          {wrap: rewriting(`configure checkpoint restore [\w-]+`, "show clock"), result: differs, check: "rollback"},
		"short names":         {wrap: rewriting(`(goproxy-selftest_\d{10})[\d-]+`, "$1"), result: differs, check: "long session name"},
		"takes any line":      {wrap: rewriting(`goproxy-unknown-command`, "! fine"), result: differs, check: "bad line"},
		"asks at a speed":     {wrap: rewriting(`"default speed"`, `"reload"`), result: differs, check: "line that may ask"},
		"strips a banner":     {wrap: rewriting(`  goproxyselftestbanner`, "x"), result: differs, check: "banner"},
		"no JSON for IPv6":    {wrap: rewriting(`show ipv6 bgp peers vrf all`, "show startup-config diffs"), result: differs, check: "health checks"},
		"respells its config": {wrap: rewriting(`description old`, "description OLD"), result: differs, check: "own config"},
		"keeps a dry run":     {wrap: rewriting(`(configure session \S+) abort`, "$1 commit"), result: differs, check: "dry run"},
		"small requests":      {wrap: func(sw *eos.Switch) http.Handler { return http.MaxBytesHandler(sw, 1<<20) }, result: note, check: "large request"},
		"no digest":           {wrap: plain, options: eos.Options{NoDigest: true, Release: eos.Release428}, result: note, check: "digest command"},
		"saves under a timer": {result: differs, check: "timer, cancelled", wrap: editing(func(sw *eos.Switch, body string) string {
			if sw.Timer() != "" {
				_, _ = sw.Exec("write memory")
			}
			return body
		})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, flags := overEOS(t, "http", c.options, c.wrap), []string{"--write"}
			if c.check == "timer, run out" {
				flags = append(flags, "--wait", "1s")
			}
			code, checks, said := b.selftest(t.Context(), flags...)
			if !slices.Contains(checks[c.result], c.check) || (code == 1) != (c.result == differs) {
				t.Errorf("exit %d, and '%s' should be among %q: %s", code, c.check, checks[c.result], said)
			}
			if name != "keeps a dry run" && b.running() != b.old {
				t.Errorf("it has left (-found +left):\n%s", cmp.Diff(b.old, b.running()))
			}
		})
	}
}

func TestSelftestTriesWhatTheBGPCheckNeeds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		check  string
		result selftest.Result
		lines  []string
	}{
		{"BGP keepalives", selftest.Works, nil},
		{"BGP prefix counts", selftest.Works, nil},
		{"BGP keepalives", selftest.Differs, []string{"ip access-group DEAF in", "ip access-list DEAF", "deny tcp any any eq bgp"}},
		{"BGP prefix counts", selftest.Note, []string{"service routing protocols model ribd"}},
	} {
		t.Run(fmt.Sprint(c.check, " ", c.result), func(t *testing.T) {
			t.Parallel()
			var ahead atomic.Int64
			now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
			b := overEOS(t, "http", eos.Options{Now: now}, func(sw *eos.Switch) http.Handler { return sw })
			_, err := b.sw.Exec(slices.Concat([]string{
				"configure", "router bgp 65000", "neighbor 10.9.0.1 remote-as 65001", "interface Ethernet3", "no switchport", "ip address 10.9.0.0/31",
			}, c.lines, []string{"end", "write memory"})...)
			testkit.Must(t, err)
			ahead.Store(int64(95 * time.Second))
			if code, checks, said := b.selftest(t.Context()); !slices.Contains(checks[c.result], c.check) || (code == 1) != (c.result == selftest.Differs) {
				t.Errorf("exit %d: %s", code, said)
			}
		})
	}
}

func TestSelftestFindsACommandThatOnlySeemsToWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ way, command, output, check string }{
		{"ios/ssh", "write memory", "[OK]", "commit and save"},
		{"ios/ssh", "configure revert now", "Rollback Done", "timer, cancelled"},
		{"nxos/http", "copy running-config startup-config", "Copy complete", "commit and save"},
		{"nxos_ssh/ssh", "show config-replace status", "", "timer, cancelled"},
		{"nxos_ssh/ssh", "rollback running-config", "Rollback completed successfully", "bad line"},
		{"junos/netconf", "<confirmed/>", "<rpc-reply><ok/></rpc-reply>", "timer, cancelled"},
		{"eos/gnmi", "gNMI Set: replace", "", "replace"},
	} {
		t.Run(c.way+"/"+c.command, func(t *testing.T) {
			t.Parallel()
			driver, transport, _ := strings.Cut(c.way, "/")
			ctx := drivers.WithTap(t.Context(), func(request []string, send func() ([]string, error)) ([]string, error) {
				if strings.Contains(strings.Join(request, "\n"), c.command) {
					return slices.Repeat([]string{c.output}, len(request)), nil
				}
				return send()
			})
			if code, checks, said := benchOver(t, driver, transport).selftest(ctx, "--write", "--replace"); code != 1 || !slices.Contains(checks[selftest.Differs], c.check) {
				t.Errorf("exit %d, and '%s' should differ: %s", code, c.check, said)
			}
		})
	}
}

func TestSelftestSparesOthersWork(t *testing.T) {
	t.Parallel()
	b := benchOver(t, "eos", "http")
	_, err := b.sw.Exec("configure", "vlan 77")
	testkit.Must(t, err)
	if _, checks, said := b.selftest(t.Context(), "--write"); !slices.Contains(checks[selftest.Skipped], "commit and save") || b.startup() != b.old {
		t.Errorf("an unsaved edit should keep it from writing: %s", said)
	}

	_, err = b.sw.Exec("write memory")
	testkit.Must(t, err)
	var edited atomic.Bool
	b.sw.Inject(func(fault.Request) fault.Fault {
		if strings.Contains(b.sw.Startup(), "goproxyselftestcommit") && !edited.Swap(true) {
			_, _ = b.sw.Exec("configure", "vlan 78")
		}
		return fault.Fault{}
	})
	if code, _, said := b.selftest(t.Context(), "--write"); code != 1 || !strings.Contains(b.running(), "78") || strings.Contains(b.running(), "selftest") {
		t.Errorf("exit %d: %s\nThe switch has\n%s", code, said, b.running())
	}
}

func TestSelftestCleansUpAfterAnInterruptAndAfterAnEarlierOne(t *testing.T) {
	t.Parallel()
	b := benchOver(t, "eos", "http")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b.sw.Inject(func(fault.Request) fault.Fault {
		if strings.Contains(b.sw.Running(), "goproxyselftestcancel") {
			interrupt()
		}
		return fault.Fault{}
	})
	if code, _, said := b.selftest(ctx, "--write"); code == 0 {
		t.Error(said)
	}
	b.checkHolds(b.old)

	b.sw.Inject(nil)
	_, err := b.sw.Exec("configure", "alias goproxyselftestcommit show clock", "alias goproxyselftestfirst show clock")
	testkit.Must(t, err)
	if code, _, said := b.selftest(t.Context(), "--write"); code != 0 || !strings.Contains(said, "run it again") {
		t.Error(said)
	}
	b.checkHolds(b.old)
}

func outcomesOf(rows []selftest.Row) []string {
	outcomes := map[string]bool{}
	for _, row := range rows {
		outcomes[row.Check+": "+string(row.Result)] = true
	}
	return slices.Sorted(maps.Keys(outcomes))
}
