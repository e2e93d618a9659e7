package main

import (
	"testing"

	"goproxy/internal/salt/master/mastertest"
)

// The salt command stops waiting for a minion whose find_job fails.
func TestAFailedListingDoesNotFailFindJob(t *testing.T) {
	s := acceptingSite(t, 1)
	s.join()
	s.salt.Break("_file_list", mastertest.Fail)
	s.ask(1, "cannot be listed", "cp.list_states")
	s.ask(0, `^\{\}$`, "saltutil.find_job", "1")
}
