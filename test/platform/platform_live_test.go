package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// onEachTyped runs a test on the platforms whose lines arrive one by one, so that a change can be cut in half.
func onEachTyped(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	tests := rig.NewAtOnce(t, 2)
	defer tests.Wait()
	for _, p := range platforms(t) {
		if p.live && !p.overHTTP {
			tests.Run(p.driver, func(t *testing.T) { test(t, newBench(t, p)) })
		}
	}
}

// cutHalfway has the switch go away in the middle of a change, for the rest of that job.
func (b *bench) cutHalfway(args ...string) {
	var gone atomic.Bool
	b.sw.Inject(func(request fault.Request) fault.Fault {
		if gone.CompareAndSwap(false, strings.Contains(request.Commands[0], "name ten")); gone.Load() {
			return fault.Fault{Kind: fault.Drop}
		}
		return fault.Fault{}
	})
	defer b.sw.Inject(nil)
	b.loginWith("admin", rig.ShortTimeout)
	defer b.loginWith("admin", rig.LongTimeout)
	b.refuse("the outcome is unknown", b.load(b.secret+b.merge, args...)...)
	if running := b.running(); !strings.Contains(running, plantedSecret) || strings.Contains(running, "café") {
		b.T.Fatalf("this is not half of the change:\n%s", running)
	}
}

func TestPlatformUndoesHalfAChangeInTheNextRealJob(t *testing.T) {
	onEachTyped(t, func(t *testing.T, b *bench) {
		var args []string
		if b.timesMerges {
			args = append(args, "revert_in=10")
		}
		b.cutHalfway(args...)
		b.checkJournalIsSafe()
		half := b.running()
		if r := b.Call(b.load(b.merge, "test=True")...); r.Code != 1 || b.running() != half || !strings.Contains(r.Said, "cut short") {
			t.Errorf("a dry run should only fail over it: %s", r.Said)
		}
		b.succeed(b.load(b.merge)...)
		want, _ := rehearse(t, b.platform, b.merge)
		b.checkHolds(want)
	})
}

func TestPlatformLeavesHalfAChangeAmongOthersEdits(t *testing.T) {
	onEachTyped(t, func(t *testing.T, b *bench) {
		b.cutHalfway()
		_, err := b.sw.Exec("configure terminal", "vlan 99", "end")
		testkit.Must(t, err)
		mixed := b.running()
		b.refuse("Nothing was saved or undone", b.load(b.merge)...)
		b.refuse("force=True", "net.rollback")
		if b.running() != mixed || b.startup() != b.old {
			t.Fatalf("running:\n%s\nstartup:\n%s", b.running(), b.startup())
		}
		if b.driver == "ios" { // each platform tries one of the two ways out
			b.succeed("net.rollback", "force=True")
			b.checkHolds(b.old)
		} else {
			b.succeed("net.cli", b.write)
			b.checkHolds(mixed)
		}
		b.succeed(b.load(b.merge)...)
	})
}

func TestPlatformNeitherSavesNorForgetsForALineThatChangesNothing(t *testing.T) {
	onEachTyped(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.merge)...)
		saved := b.running()
		_, err := b.sw.Exec("configure terminal", "vlan 99", "end")
		testkit.Must(t, err)
		if r := b.succeed(b.load(fmt.Sprintf(b.vlan+"\nno "+b.vlan, 77, 77))...); r.Diff != "" || b.startup() != saved {
			t.Errorf("%s\nstartup:\n%s", r.Said, b.startup())
		}
		b.succeed("net.rollback", "force=True")
		b.checkHolds(b.old)
	})
}

// checkJournalIsSafe requires the record of half a change to hold no config, and to ask no save.
func (b *bench) checkJournalIsSafe() {
	files, err := filepath.Glob(filepath.Join(b.Dir, "state/journal/*.json"))
	if err != nil || len(files) != 1 {
		b.T.Fatal(files, err)
	}
	raw, err := os.ReadFile(files[0])
	testkit.Must(b.T, err)
	lastLine := regexp.MustCompile(`(?m)^{"version":2,.*"lines".*\z`).Find(raw)
	if lastLine == nil || strings.Contains(string(lastLine), `"save"`) || regexp.MustCompile(`vlan|`+plantedSecret).Match(raw) {
		b.T.Errorf("the journal: %s", raw)
	}
}

// A closed terminal sends SIGHUP, and often twice.
func TestSIGHUPLeavesNoHalfChange(t *testing.T) {
	onEachTyped(t, func(t *testing.T, b *bench) {
		whole, _ := rehearse(t, b.platform, b.merge)
		halfway := rig.NewGate(t)
		b.sw.Inject(func(request fault.Request) fault.Fault {
			if strings.Contains(request.Commands[0], "name ten") {
				halfway.Wait()
			}
			return fault.Fault{}
		})
		command := b.Command(b.load(b.merge)...)
		testkit.Must(t, command.Start())
		<-halfway.Arrived
		for range 2 {
			testkit.Must(t, command.Process.Signal(syscall.SIGHUP))
			time.Sleep(50 * time.Millisecond) // mostly lets the signal land first; either order must do
		}
		halfway.Release()
		_ = command.Wait()
		if !command.ProcessState.Exited() {
			t.Errorf("the command ended with %s", command.ProcessState)
		}
		if b.running() == b.old {
			whole = b.old
		}
		b.checkHolds(whole)
	})
}
