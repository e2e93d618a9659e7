package job

import (
	"testing"

	"goproxy/proxy"
	"goproxy/value"
)

func TestADeviceThatAPlanOmitsIsNotChangedWithoutOne(t *testing.T) {
	spec := Spec{Each: map[string]*value.Dict{"sw1": value.NewDict("plan", "its own")}}.WithDefaults(proxy.Entry{Traits: proxy.RollsOut})
	for device, want := range map[string]string{"sw1": "its own", "sw2": NotPlanned} {
		if got := spec.Part("1", device).Args.Keywords.Get("plan"); got != want {
			t.Errorf("%s follows the plan %v, want %s", device, got, want)
		}
	}
}

func TestOnlyAVerifiedRollOutGetsACanaryUnasked(t *testing.T) {
	verify := value.Args{Keywords: value.NewDict("verify", true)}
	for name, c := range map[string]struct {
		spec   Spec
		traits proxy.Traits
		want   int
	}{
		"verified":            {Spec{Request: proxy.Request{Args: verify}}, proxy.RollsOut, 1},
		"with its own number": {Spec{Request: proxy.Request{Args: verify}, Strategy: Strategy{Canary: 3}}, proxy.RollsOut, 3},
		"a dry run":           {Spec{Request: proxy.Request{Args: verify, Mode: proxy.DryRun}}, proxy.RollsOut, 0},
		"not verified":        {Spec{}, proxy.RollsOut, 0},
		"some other function": {Spec{Request: proxy.Request{Args: verify}}, 0, 0},
	} {
		if got := c.spec.WithDefaults(proxy.Entry{Traits: c.traits}).Canary; got != c.want {
			t.Errorf("%s: %d canaries, want %d", name, got, c.want)
		}
	}
}
