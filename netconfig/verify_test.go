package netconfig_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/netconfig"
	"goproxy/value"
)

func ending(verdict error) netconfig.Verify {
	return netconfig.Verify{RevertAfter: time.Hour, Check: func(context.Context) error { return verdict }}
}

func TestATrialIsKeptOnlyIfItPassesWhateverReplyIsLost(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"commit timer", "commit$", "abort$", "^never$"} {
		for _, after := range []bool{false, true} {
			for _, verdict := range []error{nil, errors.New("unwell")} {
				s := share(t, false)
				h, _ := s.owner(1)
				plan, old := planOf(t, h, netconfig.Change{Text: "vlan 5"}), s.state()
				var dropped atomic.Bool
				s.Inject(func(request fault.Request) fault.Fault {
					if slices.ContainsFunc(request.Commands, regexp.MustCompile(command).MatchString) && !dropped.Swap(true) {
						return fault.Fault{Kind: fault.Drop, After: after}
					}
					return fault.Fault{}
				})
				trial := ending(verdict)
				trial.RevertAfter = 2 * time.Second
				result, err := h.CommitPlan(t.Context(), plan, "", &trial)
				kept := strings.Contains(s.Running(), "vlan 5") && strings.Contains(s.Startup(), "vlan 5") && s.Timer() == ""
				mustKeep := verdict == nil && (after || !dropped.Load())
				if kept != mustKeep || kept != result.Committed || kept != (err == nil) || !kept && !slices.Equal(s.state(), old) {
					t.Errorf("%q lost (after: %t), verdict %v: kept %t, %+v, %v", command, after, verdict, kept, result, err)
				}
			}
		}
	}
}

func TestAnUndoneTrialLeavesTheEarlierRollback(t *testing.T) {
	s := share(t, false)
	h, _ := s.owner(1)
	old := s.Running()
	_, err := h.CommitPlan(t.Context(), planOf(t, h, netconfig.Change{Text: "vlan 5"}), "", nil)
	must(t, err)
	h.End()
	const laterJob = "30000101000000000000"
	h, _ = s.ownerFor(laterJob, 1)
	trial := ending(errors.New("unwell"))
	if _, err := h.CommitPlan(t.Context(), planOf(t, h, netconfig.Change{Text: "vlan 6"}), "", &trial); err == nil || !strings.Contains(err.Error(), "was undone") {
		t.Fatal(err)
	}
	if _, err := h.RollbackJob(t.Context(), laterJob, false); !errors.Is(err, netconfig.ErrNotChanged) {
		t.Error(err)
	}
	if diff, err := h.RollbackJob(t.Context(), job, false); err != nil || diff != "-vlan 5" || s.Running() != old {
		t.Errorf("%q, %v", diff, err)
	}
}

func TestATrialThatCutsSSHAtItsCommit(t *testing.T) {
	t.Parallel()
	for name, timeout := range map[string]time.Duration{"asking outlasts the timer": time.Minute, "the timer outlasts asking": 500 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sw, err := simulated.New(simulated.Options{})
			must(t, err)
			shell, err := lab.ServeSSH(sw)
			must(t, err)
			t.Cleanup(func() { shell.Close() })
			conn, err := eos.Driver().New(drivers.Login{
				Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute,
				Options: value.NewDict("transport", "ssh", "port", shell.Port(), "fingerprint", shell.Fingerprint()),
			})
			must(t, err)
			defer conn.Close()
			h := netconfig.New(conn, eos.Driver().Syntax, netconfig.Options{StateDir: t.TempDir(), Timeout: timeout, QueueTimeout: time.Minute}).Begin("", func(string) {})
			defer h.End()
			old, trial := sw.Running(), ending(nil)
			trial.RevertAfter = 2 * time.Second
			_, err = h.CommitPlan(t.Context(), planOf(t, h, netconfig.Change{Text: "management ssh\n shutdown"}), "", &trial)
			if err == nil || !regexp.MustCompile(`^the check 'login' failed: .*; the change was undone`).MatchString(err.Error()) ||
				errors.Is(err, netconfig.ErrUnknown) || sw.Running() != old {
				t.Error(err)
			}
		})
	}
}

func TestATrialNeedsATimer(t *testing.T) {
	s := share(t, true)
	h, _ := s.owner(1)
	if _, err := h.CommitPlan(t.Context(), planOf(t, h, netconfig.Change{Text: "vlan 5"}), "", new(ending(nil))); err == nil || s.Commits() != 0 {
		t.Errorf("%v, after %d commits", err, s.Commits())
	}
}
