package safety

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// succeed makes a call that must go well.
func (tr *trial) succeed(words ...string) rig.Reply {
	tr.T.Helper()
	r := tr.Call(words...)
	if r.Code != 0 {
		tr.T.Fatalf("%q: %s", words, r.Said)
	}
	return r
}

// checkHolds requires a config to be running and saved, with no session left.
func (tr *trial) checkHolds(want string) {
	tr.T.Helper()
	for name, got := range map[string]string{"running": tr.sw.Running(), "startup": tr.sw.Startup()} {
		if diff := cmp.Diff(want, got); diff != "" {
			tr.T.Errorf("the %s config (-want +got):\n%s", name, diff)
		}
	}
	if pending := tr.sw.Pending(); len(pending) > 0 {
		tr.T.Errorf("sessions left pending: %v", pending)
	}
}

func TestRejectedLineChangesNothing(t *testing.T) {
	overEach(t, func(t *testing.T, over transport) {
		tr := newTrial(t, scenario{over: over})
		tr.Write("salt/bad.cfg", "vlan 10\n   frobnicate 7\nvlan 20\n")
		if r := tr.Call("net.load_config", "filename=salt://bad.cfg"); r.Code != 1 || !strings.Contains(r.Comment, "frobnicate") {
			t.Errorf("the report should name the line: %s", r.Said)
		}
		tr.checkHolds(tr.old)
	})
}

func TestTextArrivesAsWritten(t *testing.T) {
	text := "banner login\nsw1#\n% Who goes there?\n\n   end\nsw1(config)#\nPassword: \nDéfense d'entrer\nEOF\n" +
		"banner motd\nsw1>\nEOF\n" +
		"interface Ethernet1\n   !! first\n   !! second?\n   description café? sw1# " + strings.Repeat("long ", 40) + "sw1#\n"
	overEach(t, func(t *testing.T, over transport) {
		tr := newTrial(t, scenario{over: over})
		tr.Write("salt/text.cfg", text)
		tr.succeed("net.load_config", "filename=salt://text.cfg")
		tr.checkHolds(tr.configOf(rig.Factory + text))
		if r := tr.succeed("net.load_config", "filename=salt://text.cfg"); r.Diff != "" || tr.sw.Commits() != 1 {
			t.Errorf("the second run should change nothing: %s", r.Said)
		}
	})
}

func TestWrongPasswordIsNamedButNotShown(t *testing.T) {
	overEach(t, func(t *testing.T, over transport) {
		tr := newTrial(t, scenario{over: over})
		tr.password = "not-the-password"
		tr.setTimeout(rig.LongTimeout)
		r := tr.Call("net.load_config", "filename=salt://merge.cfg")
		if r.Code != 1 || !strings.Contains(r.Said, "the login was refused") || strings.Contains(r.Said, tr.password) {
			t.Error(r.Said)
		}
		tr.checkHolds(tr.old)
	})
}

func TestRollbackRestoresTheEarlierConfig(t *testing.T) {
	overEach(t, func(t *testing.T, over transport) {
		tr := newTrial(t, scenario{over: over})
		tr.succeed("net.load_config", "filename=salt://merge.cfg")
		r, want := tr.Call("net.rollback"), tr.old
		if over.noRollback {
			want = tr.new
		}
		if refused := r.Code != 0; refused != over.noRollback {
			t.Error(r.Said)
		}
		tr.checkHolds(want)
	})
}

func TestTimerRevertsWithGoproxyGone(t *testing.T) {
	overEach(t, func(t *testing.T, over transport) {
		if over.noTimer {
			tr := newTrial(t, scenario{over: over})
			if r := tr.Call("net.load_config", "filename=salt://merge.cfg", "revert_in=900s"); r.Code != 1 {
				t.Errorf("a timer should be refused: %s", r.Said)
			}
			tr.checkHolds(tr.old)
			return
		}
		for _, release := range []eos.Release{eos.Release428, eos.Release431, eos.Release432} {
			timerReverts(t, over, release)
		}
	})
}

func timerReverts(t *testing.T, over transport, release eos.Release) {
	var ahead atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	tr := newTrial(t, scenario{over: over, options: eos.Options{Release: release, Now: now}})
	output, err := tr.Command("net.load_config", "filename=salt://merge.cfg", "revert_in=900s").Output()
	if err != nil || tr.sw.Running() != tr.new || tr.sw.Startup() != tr.old {
		t.Fatalf("%v: the change should run unsaved: %v: %s", release, err, output)
	}
	id := rig.ParseReply(0, output, "").CommitID
	r := tr.Call("net.load_config", "text=vlan 20")
	until := time.Now().Add(900 * time.Second).UTC()
	if r.Code != 1 || !strings.Contains(r.Comment, "net.confirm_commit "+id) ||
		!strings.Contains(r.Comment, until.Format("2006-01-02T15")) && !strings.Contains(r.Comment, until.Add(-5*time.Minute).Format("2006-01-02T15")) {
		t.Errorf("%v: a further change should fail, and name the timer and its end: %s", release, r.Said)
	}
	ahead.Store(int64(901 * time.Second))
	tr.checkHolds(tr.old)
	if r := tr.Call("net.confirm_commit", id); r.Code != 1 || tr.sw.Running() != tr.old {
		t.Errorf("%v: a late confirmation should fail: %s", release, r.Said)
	}
}

func TestLeafLeavesTheSameConfigOverEachTransport(t *testing.T) {
	const tree, states = "../../testdata/leaf", 10
	config, err := os.ReadFile(tree + "/factory.cfg")
	testkit.Must(t, err)
	converge := func(t *testing.T, over transport) *trial {
		tr := newTrial(t, scenario{over: over, options: eos.Options{Config: eos.GNMIConfig + string(config)}})
		tr.Dir = t.TempDir()
		testkit.Must(t, os.CopyFS(tr.Dir, os.DirFS(tree)))
		tr.Write("goproxy.yml", "state_dir: state\nlock_dir: locks\n")
		tr.setTimeout(rig.LongTimeout)
		for run := range 2 {
			if tr.succeed("state.apply"); tr.sw.Commits() != 1 {
				t.Errorf("%d commits after run %d, want 1", tr.sw.Commits(), run+1)
			}
		}
		if r := tr.succeed("state.apply", "test=True"); strings.Count(r.Said, `"result": true`) != states {
			t.Errorf("a dry run should find nothing to change: %s", r.Said)
		}
		return tr
	}
	want := converge(t, overEAPI(nil)).sw.Running()
	overEach(t, func(t *testing.T, over transport) { converge(t, over).checkHolds(want) })
}
