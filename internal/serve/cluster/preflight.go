package cluster

import (
	"cmp"
	"fmt"
	"strings"

	"goproxy/internal/job"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
)

// checkNothingWaits refuses a state folder with changes that a daemon outside the
// cluster has promised to make. No instance would ever look at them.
func checkNothingWaits(stateDir string) error {
	scheduled, scheduledErr := job.DevicesWithCommits(statedir.Dir(stateDir))
	held, heldErr := netconfig.AddressesWithHeldText(stateDir)
	if err := cmp.Or(scheduledErr, heldErr); err != nil {
		return fmt.Errorf("state_dir: %w", err)
	}
	var waiting []string
	if len(scheduled) > 0 {
		waiting = append(waiting, "scheduled commits for "+job.FirstIDs(scheduled, 5)+" (see net.scheduled_commits and net.cancel_commit)")
	}
	if len(held) > 0 {
		waiting = append(waiting, "text loaded with commit: False for "+job.FirstIDs(held, 5)+" (see net.commit and net.discard_config)")
	}
	if len(waiting) == 0 {
		return nil
	}
	return fmt.Errorf("a cluster would never make the changes that wait in %s: %s; run without the key cluster until they are made or dropped",
		stateDir, strings.Join(waiting, ", and "))
}
