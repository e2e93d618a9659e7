package rollout

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// Changes to the example tree.
const (
	newSyslog     = `pillar={"site":{"syslog_servers":["192.0.2.15"]}}`
	newSyslogLine = "logging host 192.0.2.15"
	cutManagement = `pillar={"management_address":"192.0.2.99/24"}`
	underlay      = "salt/fabric/templates/underlay.jinja"
)

// fabric is a lab with the example tree, which its switches have been given.
// In each ten, the first two are spines and the rest are MLAG pairs.
type fabric struct {
	*rig.Fleet
	lab   *lab.Lab
	saves map[string]*atomic.Int64
	// marks are how the switches stood when the story began.
	marks map[string]standing
}

// standing is a switch's configs, and how often it has been told to commit and to save.
type standing struct {
	running, startup string
	commits, saves   int
}

func newFabric(t *testing.T, count int) *fabric {
	t.Helper()
	f := &fabric{Fleet: &rig.Fleet{Site: rig.Site{T: t, Dir: t.TempDir()}}, saves: map[string]*atomic.Int64{}}
	var err error
	f.lab, err = lab.Start(t.Context(), lab.Options{Dir: f.Dir, Count: count, Transport: "http"})
	testkit.Must(t, err)
	t.Cleanup(func() { f.lab.Close() })
	for _, id := range f.lab.IDs() {
		saves := &atomic.Int64{}
		f.saves[id] = saves
		f.lab.Switch(id).Reject(func(command string) bool {
			if strings.HasPrefix(command, "write") || strings.HasPrefix(command, "copy") && strings.HasSuffix(command, "startup-config") {
				saves.Add(1)
			}
			return false
		})
	}
	f.Write("goproxy.yml", rig.Settings+"confirm_wait_seconds: 0\n")
	f.Expect(0, "", "apply", "-t", "*", "--skip-unplanned") // as one commit a device, which is cheapest
	f.mark()
	return f
}

// in returns the fabric for a subtest, as it stands now.
func (f *fabric) in(t *testing.T) *fabric {
	own := &fabric{Fleet: &rig.Fleet{Site: rig.Site{T: t, Dir: f.Dir}}, lab: f.lab, saves: f.saves}
	own.mark()
	return own
}

func (f *fabric) standingOf(id string) standing {
	sw := f.lab.Switch(id)
	return standing{sw.Running(), sw.Startup(), len(sw.CommitLog()), int(f.saves[id].Load())}
}

func (f *fabric) mark() {
	f.marks = map[string]standing{}
	for _, id := range f.lab.IDs() {
		f.marks[id] = f.standingOf(id)
	}
}

// edit changes a file of the tree until undo is called, or the test ends.
func (f *fabric) edit(name, from, to string) (undo func()) {
	f.T.Helper()
	text, err := os.ReadFile(filepath.Join(f.Dir, name))
	testkit.Must(f.T, err)
	if !strings.Contains(string(text), from) {
		f.T.Fatalf("%s has no %q", name, from)
	}
	f.Write(name, strings.Replace(string(text), from, to, 1))
	undo = func() { f.Write(name, string(text)) }
	f.T.Cleanup(undo)
	return undo
}

func (f *fabric) breakBGP() (undo func()) {
	return f.edit(underlay, "remote-as {{ link.peer_asn }}", "remote-as 65000")
}

// editByHand changes a switch at its console, and saves that.
func (f *fabric) editByHand(id string) {
	f.T.Helper()
	_, err := f.lab.Switch(id).Exec("configure", "vlan 999", "end", "copy running-config startup-config")
	testkit.Must(f.T, err)
}

// savePlan plans a change for all switches, and returns the file.
func (f *fabric) savePlan(words ...string) string {
	f.T.Helper()
	file := filepath.Join(f.T.TempDir(), "change.plan")
	f.Expect(3, "", append([]string{"plan", "-t", "*", "--save", file}, words...)...)
	return file
}

// lastJob returns the id of the newest job, whose line in the history must match a pattern.
func (f *fabric) lastJob(pattern string) string {
	f.T.Helper()
	return regexp.MustCompile(`\d{20}`).FindString(f.Expect(0, pattern, "jobs", "--limit", "1").Stdout)
}

// holdChecks keeps a switch from answering the checks of its next trial until release is called.
func (f *fabric) holdChecks(id string) (await, release func()) {
	sw, held := f.lab.Switch(id), rig.NewGate(f.T)
	sw.Inject(func(request fault.Request) fault.Fault {
		if sw.Timer() != "" && slices.ContainsFunc(request.Commands, func(command string) bool { return strings.Contains(command, "lldp") }) {
			held.Wait()
		}
		return fault.Fault{}
	})
	return func() {
		testkit.WaitFor(f.T, func() bool { return isReached(held) }, func() any { return "no check on " + id })
	}, held.Release
}

func (f *fabric) awaitTimer(id string, running bool) {
	f.T.Helper()
	sw := f.lab.Switch(id)
	testkit.WaitFor(f.T, func() bool { return (sw.Timer() != "") == running }, func() any { return sw.CommitLog() })
}

// fate is what has become of a switch since the mark.
type fate struct {
	// kept is how many commits stand, and reverted how many were undone under their timer.
	kept, reverted, saves int
	changed               bool
}

var (
	untouched = fate{}
	undone    = fate{reverted: 1}
	changed   = fate{kept: 1, saves: 1, changed: true}
)

// fates are by device.
type fates map[string]fate

// want checks every switch, and sets a new mark. Those that are not named have the usual fate.
func (f *fabric) want(usual fate, others fates) {
	f.T.Helper()
	all := fates{}
	for id := range f.marks {
		all[id] = usual
	}
	maps.Copy(all, others)
	for id, want := range all {
		sw, before, now := f.lab.Switch(id), f.marks[id], f.standingOf(id)
		got := fate{saves: now.saves - before.saves, changed: now.running != before.running}
		for _, commit := range sw.CommitLog()[before.commits:] {
			if commit.Reverted {
				got.reverted++
			} else {
				got.kept++
			}
		}
		if got != want {
			f.T.Errorf("%s: got %+v, want %+v", id, got, want)
		}
		if now.startup != now.running || sw.Timer() != "" || len(sw.Pending()) > 0 {
			f.T.Errorf("%s is not at rest: saved is %v, timer %q, pending %v", id, now.startup == now.running, sw.Timer(), sw.Pending())
		}
	}
	f.mark()
}

// wantRestored checks that the switches run, and would boot with, the configs of an earlier mark.
func (f *fabric) wantRestored(marks map[string]standing) {
	f.T.Helper()
	for id, want := range marks {
		if now := f.standingOf(id); now.running != want.running || now.startup != want.startup {
			f.T.Errorf("%s runs:\n%s\nand has saved:\n%s\nwant:\n%s", id, now.running, now.startup, want.running)
		}
	}
}

// wantLine checks that every switch has saved a line.
func (f *fabric) wantLine(line string) {
	f.T.Helper()
	for _, id := range f.lab.IDs() {
		if !strings.Contains(f.lab.Switch(id).Startup(), line+"\n") {
			f.T.Errorf("%s lacks %q", id, line)
		}
	}
}

// wantPairsApart checks, by the switches' own records, that the last trials of no MLAG pair have overlapped.
func (f *fabric) wantPairsApart(pairs int) {
	f.T.Helper()
	trials := map[string][]eos.Commit{}
	domainID := regexp.MustCompile(`domain-id (\S+)`)
	for _, id := range f.lab.IDs() {
		sw := f.lab.Switch(id)
		if domain, log := domainID.FindString(sw.Running()), sw.CommitLog(); domain != "" {
			trials[domain] = append(trials[domain], log[len(log)-1])
		}
	}
	if len(trials) != pairs {
		f.T.Fatalf("%d MLAG pairs, want %d", len(trials), pairs)
	}
	for domain, pair := range trials {
		switch a, b := pair[0], pair[1]; {
		case !a.Ended.After(a.Began) || !b.Ended.After(b.Began):
			f.T.Errorf("%s: a commit had no trial: %+v", domain, pair)
		case a.Began.Before(b.Ended) && b.Began.Before(a.Ended):
			f.T.Errorf("%s: both were on trial at once: %+v", domain, pair)
		}
	}
}

// isReached reports whether a request has arrived at a gate.
func isReached(g *rig.Gate) bool {
	select {
	case <-g.Arrived:
		return true
	default:
		return false
	}
}
