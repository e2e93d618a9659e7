package minion

import (
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/test/internal/rig"
)

// The salt command stops waiting for a minion whose find_job fails.
func TestAFailedListingDoesNotFailFindJob(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Join()
	s.Salt.Break("_file_list", mastertest.Fail)
	s.Ask(1, "cannot be listed", "cp.list_states")
	s.Ask(0, `^\{\}$`, "saltutil.find_job", "1")
}
