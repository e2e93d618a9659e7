package platform

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/netconfig/conftree"
	"goproxy/test/internal/rig"
)

var offlineSeeds = flag.Uint64("offline-seeds", 3, "for how many random trees each platform's offline and real plans are compared")

// finding is what a plan says of one device, in a form that does not depend on who has worked it out.
type finding struct {
	Error                        string
	Lines                        []string
	Removals, Unplanned, Reasons []string
	Lockout                      string
}

func inSite(s rig.Site, words ...string) rig.Printed {
	return rig.RunIn(s.T, map[string]string{
		rig.QuietVariable: "0", rig.ConfirmWaitVariable: "0", "GOPROXY_OPT_STATE_DIR": filepath.Join(s.Dir, "state"), "GOPROXY_OPT_LOCK_DIR": filepath.Join(s.Dir, "locks"),
	}, append(words, "-c", s.Dir)...)
}

func mustRun(s rig.Site, words ...string) {
	s.T.Helper()
	if got := inSite(s, words...); got.Code != 0 {
		s.T.Fatalf("%q: %+v", words, got)
	}
}

func findingsOf(s rig.Site, flags ...string) map[string]finding {
	got := inSite(s, append([]string{"plan", "--target", "*", "--out", "json"}, flags...)...)
	var devices map[string]json.RawMessage
	if err := json.Unmarshal([]byte(got.Stdout), &devices); err != nil {
		s.T.Fatalf("%v: %+v", err, got)
	}
	if enclosed := devices["devices"]; enclosed != nil {
		devices = nil
		testkit.Must(s.T, json.Unmarshal(enclosed, &devices))
	}
	all := map[string]finding{}
	for id, raw := range devices {
		var d struct {
			Diff, Lockout       string
			Removals, Unplanned []string
			Reasons             []string `json:"needs_plan"`
		}
		if json.Unmarshal(raw, &d) != nil {
			all[id] = finding{Error: string(raw)}
			continue
		}
		d.Reasons = slices.DeleteFunc(d.Reasons, func(reason string) bool { return strings.HasPrefix(reason, "it takes down") })
		slices.Sort(d.Removals)
		all[id] = finding{Lines: changedLines(d.Diff), Removals: d.Removals, Unplanned: d.Unplanned, Reasons: d.Reasons, Lockout: d.Lockout}
	}
	return all
}

// changedLines returns the lines that a diff adds and removes, each with its parents, sorted. A line that
// only opens a section of Junos does not count, and nor does one that is removed and added again.
func changedLines(diff string) (lines []string) {
	var path []string
	var indents []int
	heading, net := "", map[string]int{}
	for raw := range strings.Lines(diff) {
		if edit, ok := strings.CutPrefix(strings.TrimSpace(raw), "[edit"); ok {
			heading, path, indents = strings.TrimSuffix(edit, "]"), nil, nil
			continue
		}
		sign := map[byte]int{'+': 1, '-': -1, '?': 1000}[raw[0]]
		if sign != 0 {
			raw = raw[1:]
		}
		text, _, _ := strings.Cut(strings.TrimSpace(raw), " ## SECRET-DATA")
		if text == "" || text == "}" || text[0] == '!' {
			continue
		}
		indent := len(raw) - len(strings.TrimLeft(raw, " "))
		depth, _ := slices.BinarySearch(indents, indent)
		path, indents = append(path[:depth], strings.TrimRight(text, " {;")), append(indents[:depth], indent)
		if list, isVLANs := strings.CutPrefix(text, "vlan "); isVLANs && depth == 0 && heading == "" { // EOS prints those without settings as ranges
			ids, _ := conftree.ParseRange(list)
			for _, id := range ids {
				net[fmt.Sprint("vlan ", id)] += sign
			}
		} else if !strings.HasSuffix(text, "{") {
			net[strings.TrimSpace(heading+" "+strings.Join(path, " "))] += sign
		}
	}
	for line, count := range net {
		if count != 0 {
			lines = append(lines, fmt.Sprintf("%+d %s", count, line))
		}
	}
	slices.Sort(lines)
	return lines
}

// bothPlans takes backups, and returns the real plan and the offline one.
func bothPlans(s rig.Site) (asked, offline map[string]finding) {
	s.T.Helper()
	mustRun(s, "call", "--target", "*", "backup.save")
	return findingsOf(s), findingsOf(s, "--offline")
}

func TestOfflineAndRealPlansAgreeOnTheExamples(t *testing.T) {
	t.Parallel()
	inLab := func(platforms string, count int) func(rig.Site) {
		return func(s rig.Site) {
			switches, err := lab.Start(s.T.Context(), lab.Options{Dir: s.Dir, Count: count, Platform: platforms})
			testkit.Must(s.T, err)
			s.T.Cleanup(func() { switches.Close() })
		}
	}
	onSwitch := func(tree, factory string) func(rig.Site) {
		return func(s rig.Site) {
			testkit.Must(s.T, os.CopyFS(s.Dir, os.DirFS(tree)))
			_, server := rig.Serve(s.T, eos.Options{Name: "sw1", Config: factory}, nil)
			s.Write("goproxy.yml", rig.Settings+"devices: [sw1]\n")
			s.Login(server.Port(), rig.LongTimeout)
		}
	}
	for name, example := range map[string]struct {
		start  func(rig.Site)
		pillar string
		edits  []string
	}{
		"fabric": {inLab("eos", 4), "site", []string{
			"  120: database\n", "  120: data\n  130: backup\n", "    - 198.51.100.123\n", "", "web server", "www", "  20: deny udp any any eq tftp\n", "", "eq telnet", "eq ftp", "[110, 120]", "[110, 130]",
		}},
		"mixed": {inLab("all", 5), "site", []string{
			"  110: web\n", "  110: web\n  130: backup\n", "vlan: 110", "vlan: 130", "198.51.100.123", "198.51.100.7", "web server", "www", "lab1", "lab2", "192.0.2.14", "192.0.2.15",
		}},
		"starter": {onSwitch("../../examples/starter", rig.Factory), "ntp", []string{"192.0.2.123", "192.0.2.124"}},
		"leaf": {onSwitch("../../testdata/leaf", strings.ReplaceAll(testkit.ReadFile(t, "../../testdata/leaf/factory.cfg"), "{name}", "sw1")), "site", []string{
			"203.0.113.123", "203.0.113.7", "noc@", "ops@", "'dave'", "'erin'", "tenant-", "t-", "range(100, 200)", "range(100, 202)", "192.0.2.162", "192.0.2.163", "$6$mock$", "$6$new$",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.Site{T: t, Dir: t.TempDir()}
			example.start(s)
			agree := func(when string, changes bool) {
				asked, offline := bothPlans(s)
				if diff := cmp.Diff(asked, offline); diff != "" || (len(asked["sw1"].Lines) > 0) != changes {
					t.Errorf("%s, with %d changes on sw1 (-real +offline):\n%s%s", when, len(asked["sw1"].Lines), diff, asked["sw1"].Error)
				}
			}
			agree("from the factory", true)
			mustRun(s, "apply", "--target", "*")
			agree("after an apply", false)
			path := "pillar/" + example.pillar + ".sls"
			s.Write(path, strings.NewReplacer(example.edits...).Replace(testkit.ReadFile(t, filepath.Join(s.Dir, path))))
			agree("after edits", true)
		})
	}
}

func TestOfflineAndRealPlansAgreeOnRandomTrees(t *testing.T) {
	t.Parallel()
	for _, p := range platforms(t) {
		t.Run(p.driver, func(t *testing.T) {
			t.Parallel()
			plans, agreed, disagreements := 0, 0, map[string]int{}
			compare := func(b *bench, seed uint64, sls []string) {
				b.highstate(sls)
				asked, offline := bothPlans(b.Site)
				plans++
				diff := cmp.Diff(asked, offline)
				if kind := kindOfDisagreement(asked["sw1"], offline["sw1"]); diff != "" && kind == "" {
					t.Errorf("seed %d (-real +offline):\n%s\nthe tree:\n%s", seed, diff, strings.Join(sls, "\n"))
				} else if diff != "" {
					disagreements[kind]++
				} else {
					agreed++
				}
			}
			for seed := range *offlineSeeds {
				b, random := newBench(t, p), rand.New(rand.NewPCG(seed, uint64(len(p.driver))))
				c := randomOwnedCase(random, p.driver)
				b.loadFacts(c.dialect, c.before)
				compare(b, seed, c.sls)
				b.apply(b.randomTree(random))
				compare(b, seed, b.randomTree(random))
			}
			t.Logf("%d of %d plans agree; the known disagreements: %v", agreed, plans, disagreements)
		})
	}
}

// kindOfDisagreement returns the known kind, or "". These trees should meet none of the others in docs/rollouts.md.
func kindOfDisagreement(asked, offline finding) string {
	if strings.Contains(asked.Error, "the device rejected") && offline.Error == "" {
		return "only the device refuses a change"
	}
	return ""
}
