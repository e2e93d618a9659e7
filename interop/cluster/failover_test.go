//go:build interop

package cluster

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const (
	switches = 300
	// recoveryLimit is how soon after a fault every device must have an owner again.
	recoveryLimit = 15 * time.Second
	// pastLease is when a lease that is no longer renewed has run out.
	pastLease = 7 * time.Second
)

// TestFailOver has its faults strike one cluster in turn, so it stops at the first that fails.
func TestFailOver(t *testing.T) {
	s := newSite(t)
	for number := range s.instances {
		s.start(t, number)
	}
	s.awaitSharing(t)
	s.wantWholeApply(t)
	stop := s.keepBusy()
	defer stop()
	_ = t.Run("Kill", s.testKill) && t.Run("Freeze", s.testFreeze) && t.Run("CutOff", s.testCutOff) && t.Run("KillNATS", s.testKillNATS)
	stop()

	s.checkResults(t)
	s.wantWholeApply(t)
	s.ledger.checkCommits(t)
	for _, id := range s.lab.IDs() {
		device := s.lab.Switch(id)
		if len(device.Pending()) > 0 || device.Startup() != device.Running() || device.Commits() != len(s.ledger.commits[id]) {
			t.Errorf("%s has an unsaved change, a commit outside a session, or sessions pending: %q", id, device.Pending())
		}
	}
	for number, in := range s.instances {
		t.Logf("instance %d: %s", number, in.memory())
	}
}

func (s *site) testKill(t *testing.T) {
	s.lose(t, 0, func(in *instance) { testkit.Must(t, in.Signal(syscall.SIGKILL)) }, func(*instance) { s.start(t, 0) })
}

func (s *site) testFreeze(t *testing.T) {
	s.lose(t, 1, func(in *instance) { testkit.Must(t, in.Signal(syscall.SIGSTOP)) }, func(in *instance) { testkit.Must(t, in.Signal(syscall.SIGCONT)) })
}

func (s *site) testCutOff(t *testing.T) {
	s.lose(t, 2, func(in *instance) { in.relay.cut() }, func(in *instance) { in.relay.heal() })
}

// lose strikes an instance that has two changes under way, and brings it back once the others have taken over.
func (s *site) lose(t *testing.T, number int, strike, restore func(*instance)) {
	victim, before := s.instance(number), s.settled
	others := slices.Delete(slices.Clone(s.instances[:]), number, number+1)
	ids := before.of(victim)
	// Only the check of the lease can stop the first, and only the new owner's abort the second.
	unstaged := s.ambush(t, victim, ids[0], func(action string) bool { return action != "commit" && action != "abort" })
	staged := s.ambush(t, others[0], ids[1], func(action string) bool { return action == "commit" })
	if !slices.Contains(staged.device.Pending(), staged.session) {
		t.Fatalf("%s is not staged on %s", staged.session, ids[1])
	}

	strike(victim)
	var without owners
	func() {
		defer restore(victim)
		struck := time.Now()
		without = s.awaitRecovery(t, struck, others...)
		testkit.Must(t, harness.Await(s.ctx, func() error {
			if slices.Contains(staged.device.Pending(), staged.session) {
				return fmt.Errorf("the new owner of %s has not aborted %s", ids[1], staged.session)
			}
			return nil
		}))
		t.Logf("the staged session was gone after %.1f s; %d devices moved, and the instance had %d",
			time.Since(struck).Seconds(), len(without.movedSince(before)), len(ids))
		unstaged.release()
		staged.release()
		time.Sleep(pause) // An instance that is only cut off now gets its replies.
	}()

	restored := time.Now()
	after := s.awaitSharing(t)
	moved := after.movedSince(without)
	t.Logf("%.1f s after its return, %d devices had moved, and the instance had %d",
		time.Since(restored).Seconds(), len(moved), len(after.of(s.instance(number))))
	if len(moved) > switches/2 {
		t.Errorf("%d devices moved when a third instance joined", len(moved))
	}
	s.ledger.checkCommits(t)
}

func (s *site) testKillNATS(t *testing.T) {
	before := s.settled
	testkit.Must(t, s.nats.leaderOf(t, "goproxy-members").Signal(syscall.SIGKILL))
	after := s.awaitRecovery(t, time.Now(), s.instances[:]...)
	t.Logf("%d devices moved", len(after.movedSince(before)))
	s.awaitSharing(t)
	s.ledger.checkCommits(t)
}

// awaitRecovery requires that these instances own every device in time. It watches until the leases from before the
// fault have run out, since those prove nothing.
func (s *site) awaitRecovery(t *testing.T, struck time.Time, live ...*instance) (o owners) {
	var took time.Duration
	testkit.Must(t, harness.Await(s.ctx, func() (err error) {
		asked := time.Since(struck)
		if o, err = s.owners(); err == nil {
			err = o.ownedBy(live...)
		}
		if err != nil {
			took = 0
			return err
		}
		if took == 0 {
			took = time.Since(struck)
		}
		if asked < pastLease {
			return fmt.Errorf("only %s have passed", asked)
		}
		return nil
	}))
	t.Logf("every device had an owner after %.1f s", took.Seconds())
	if took > recoveryLimit {
		t.Errorf("that is later than %s", recoveryLimit)
	}
	return o
}

// awaitSharing waits until all three instances share the fleet, and no device has moved for a pause.
func (s *site) awaitSharing(t *testing.T) (o owners) {
	var spread []int
	testkit.Must(t, harness.Await(s.ctx, func() (err error) {
		before := o
		if o, err = s.owners(); err != nil {
			return err
		}
		spread = nil
		for _, in := range s.instances {
			if err := in.Exited(); err != nil {
				return err
			}
			spread = append(spread, len(o.of(in)))
		}
		if o.ownedBy(s.instances[:]...) != nil || slices.Min(spread) < switches/5 || len(o.movedSince(before)) > 0 {
			time.Sleep(pause)
			return fmt.Errorf("the spread of devices has not settled: %v", spread)
		}
		return nil
	}))
	t.Logf("the spread of devices is %v", spread)
	s.settled = o
	return o
}

// wantWholeApply requires that one more apply changes every switch.
func (s *site) wantWholeApply(t *testing.T) {
	j := s.applyToAll()
	for _, id := range j.devices {
		if !s.ledger.committed(id, j.number) {
			t.Fatalf("an apply to the whole fleet did not change %s", id)
		}
	}
	t.Logf("an apply to the whole fleet took %.1f s", j.ended.Sub(j.began).Seconds())
}
