package fleet

import (
	"testing"

	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/value"
)

func TestADeviceThatAPlanOmitsIsNotChangedWithoutOne(t *testing.T) {
	spec := sealed(job.Spec{Function: rollout.ApplyFunction, Each: map[string]*value.Dict{"sw1": value.NewDict("plan", "its own")}})
	for device, want := range map[string]string{"sw1": "its own", "sw2": rollout.NotPlanned} {
		if got := spec.For(device).Args.Keywords.Get("plan"); got != want {
			t.Errorf("%s follows the plan %v, want %s", device, got, want)
		}
	}
}
