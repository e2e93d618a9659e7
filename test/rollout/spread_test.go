package rollout

import (
	"testing"

	"goproxy/test/internal/rig"
)

func TestVerifyImpliesACanary(t *testing.T) {
	t.Parallel()
	f := newFabric(t, 4)
	f.breakBGP()
	f.Expect(1, "1 failed, 3 skipped", verified("--target", "*", "--summary")...)
	f.want(untouched, fates{"sw1": undone})
}

func TestMaxFailuresStartsWithOneDevice(t *testing.T) {
	s := rig.NewFleet(t, 4)
	s.Write("salt/vlan.sls", "broken: test.fail_without_changes\n")
	s.Expect(1, "1 failed, 3 skipped", "apply", "--target", "*", "--max-failures", "1", "--summary")
}
