package cluster

import (
	"testing"

	"goproxy/test/internal/rig"
)

// TestCluster runs its stories together, since they mostly wait for leases.
func TestCluster(t *testing.T) {
	t.Parallel()
	stories := rig.NewAtOnce(t, 6)
	defer stories.Wait()
	stories.Run("versions outlive a killed instance", versionsOutliveAKilledInstance)
	stories.Run("work outlives a killed instance", workOutlivesAKilledInstance)
	stories.Run("results survive a fail-over", resultsSurviveAFailOver)
	stories.Run("deliveries survive a fail-over in order", deliveriesSurviveAFailOverInOrder)
	stories.Run("only the fleet's start is a start", onlyTheFleetsStartIsAStart)
	stories.Run("output is that of one process", outputIsThatOfOneProcess)
	stories.Run("jobs reach the owner", jobsReachTheOwner)
	stories.Run("jobs stop across instances", jobsStopAcrossInstances)
	stories.Run("a command's job is cancelled at an instance", aCommandsJobIsCancelledAtAnInstance)
	stories.Run("SIGTERM hands over", sigtermHandsOver)
	stories.Run("SIGHUP moves devices", sighupMovesDevices)
	stories.Run("a schedule runs once", aScheduleRunsOnce)
	stories.Run("a master's job runs once", aMastersJobRunsOnce)
	stories.Run("a large result keeps its outcome", aLargeResultKeepsItsOutcome)
	stories.Run("refusals", clusterRefusals)
	stories.Run("a user's own key", aUsersOwnClusterKey)
}

// wantCommits checks how many commits each switch has had.
func wantCommits(s *rig.ClusterSite, want ...int) {
	s.T.Helper()
	for i, sw := range s.Switches {
		if sw.Commits() != want[i] {
			s.T.Errorf("sw%d has had %d commits, want %d", i+1, sw.Commits(), want[i])
		}
	}
}
