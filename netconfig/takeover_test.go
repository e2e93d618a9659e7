package netconfig_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/netconfig"
)

func TestAFormerOwnersLateCheckpointLeavesTheRollbackAlone(t *testing.T) {
	s := share(t, false)
	former, l := s.owner(7)
	next, _ := s.owner(8)
	before := s.Running()
	var overtaken atomic.Bool
	s.Inject(func(request fault.Request) fault.Fault {
		if writes(request) && !overtaken.Swap(true) {
			l.lost.Store(true)
			if _, err := next.Apply(t.Context(), netconfig.Change{Text: "vlan 5"}); err != nil {
				t.Error(err)
			}
			l.Dir = "/dev/null" // as in a cluster, it can write no more records
		}
		return fault.Fault{}
	})
	if _, err := former.Apply(t.Context(), netconfig.Change{Text: "vlan 5"}); s.Commits() != 1 {
		t.Errorf("%v, after %d commits", err, s.Commits())
	}
	if must(t, next.Rollback(t.Context(), false)); s.Running() != before {
		t.Errorf("after the rollback:\n%s", s.Running())
	}
}

func TestACommitIsNotRepeatedWithoutTheLease(t *testing.T) {
	s := share(t, false)
	handle, l := s.owner(1)
	isCheckpoint := func(command string) bool { return strings.Contains(command, "checkpoint save") }
	s.Reject(isCheckpoint)
	s.Inject(func(request fault.Request) fault.Fault {
		if slices.ContainsFunc(request.Commands, isCheckpoint) {
			l.lost.Store(true)
		}
		return fault.Fault{}
	})
	if _, err := handle.Apply(t.Context(), netconfig.Change{Text: "vlan 5"}); err == nil || !handle.Fenced() || s.Commits() != 0 {
		t.Errorf("%v, after %d commits", err, s.Commits())
	}
}
