package netconfig_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"goproxy/netconfig"
)

// TestNoJobPassesOverAnUnsavedChange plays random jobs on a switch whose saves fail at times.
func TestNoJobPassesOverAnUnsavedChange(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		s, random, ctx := share(t, false), rand.New(rand.NewPCG(seed, 0)), t.Context()
		var commitID string
		for step := range 25 {
			broken := random.IntN(3) > 0
			s.Reject(func(command string) bool { return broken && command == "write memory" })
			h, _ := s.owner(1)
			var (
				result netconfig.Result
				err    error
			)
			switch change := (netconfig.Change{Text: "vlan " + strconv.Itoa(step+2)}); random.IntN(7) {
			case 0:
				_, err = h.Apply(ctx, change)
			case 1:
				change.RevertAfter = time.Hour
				if result, err = h.Apply(ctx, change); result.CommitID != "" {
					commitID = result.CommitID
				}
			case 2:
				err = h.Confirm(ctx, commitID)
			case 3:
				err = h.Revert(ctx, commitID)
			case 4:
				err = h.Rollback(ctx, true)
			case 5:
				if timer := s.Timer(); timer != "" { // it ends without us
					_, err = s.Exec("configure session " + timer + []string{" abort", " commit"}[random.IntN(2)])
					must(t, err)
				}
			}
			if err == nil && s.Timer() == "" {
				err = h.CheckFinal(ctx)
				if saved := s.Startup() == s.Running(); saved != (err == nil) || !saved && !broken {
					t.Fatalf("seed %d, step %d: saved is %t, saves work %t, and the job ends with %v", seed, step, saved, !broken, err)
				}
			}
			h.End()
		}
	}
}
