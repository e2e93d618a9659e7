package plan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/job"
	"goproxy/proxy"
	"goproxy/value"
)

// canned is an executor that notes the job it is given, and answers with fixed results.
type canned struct {
	job.Executor
	spec    *job.Spec
	results []job.DeviceResult
}

func (c *canned) Start(ctx context.Context, spec job.Spec) (*job.Job, error) {
	c.spec = &spec
	running, _ := job.New(ctx, "42", make([]string, len(c.results)))
	for _, result := range c.results {
		running.Deliver(result)
	}
	running.End()
	return running, nil
}

func planned(id, diff string) job.DeviceResult {
	return job.DeviceResult{Run: proxy.Run{Device: id}, Return: value.NewDict("diff", diff, "fingerprint", "of "+id)}
}

func TestAPlanIsMadeGroupedAndApplied(t *testing.T) {
	executor := &canned{results: []job.DeviceResult{
		planned("sw10", "+vlan 10"), planned("sw1", ""), planned("sw9", "+vlan 10"),
		{Run: proxy.Run{Device: "sw3"}, Error: "rollout.plan: 192.0.2.3:443: refused"}, {Run: proxy.Run{Device: "sw4"}, Error: "rollout.plan: 192.0.2.4:443: refused"},
	}}
	const pillar = "pillar={key: hunter2}"
	seen := 0
	p, err := Make(t.Context(), executor, job.Spec{}, []string{"vlans", pillar}, nil, func(job.DeviceResult) { seen++ })
	if err != nil {
		t.Fatal(err)
	}
	if executor.spec.Mode != proxy.DryRun || seen != 5 || !slices.Equal(p.Args, []string{"vlans"}) {
		t.Errorf("ran in the mode %v, showed %d results, and kept the arguments %q", executor.spec.Mode, seen, p.Args)
	}
	for finding, want := range map[Finding][]*Group{
		Failed:   {{Devices: []string{"sw3", "sw4"}, Text: "ADDRESS: refused"}},
		Change:   {{Devices: []string{"sw9", "sw10"}, Text: "+vlan 10"}},
		NoChange: {{Devices: []string{"sw1"}}},
	} {
		if diff := cmp.Diff(want, p.Groups().Of(finding)); diff != "" {
			t.Errorf("finding %d: %s", finding, diff)
		}
	}

	if _, err := p.Apply(t.Context(), executor, job.Spec{}, nil); err == nil || !strings.Contains(err.Error(), "give the same again") {
		t.Errorf("without its pillar, got the error %v", err)
	}
	if _, err := p.Apply(t.Context(), executor, job.Spec{Request: proxy.Request{Args: value.Args{Keywords: value.NewDict("verify", true)}}}, []string{pillar}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"sw9", "sw10", "sw1"}, executor.spec.IDs); diff != "" {
		t.Errorf("the devices that change must come first: %s", diff)
	}
	for device, want := range map[string]string{"sw9": "of sw9", "sw3": job.NotPlanned} {
		if keywords := executor.spec.Part("1", device).Args.Keywords; keywords.Get("plan") != want || keywords.Get("verify") != true {
			t.Errorf("%s gets %s", device, value.Repr(keywords))
		}
	}
}

func TestUndoGoesToTheDevicesThatChangedOrMayHave(t *testing.T) {
	const skip, undo, ask = "skipped", "undone", "undone if changed"
	for _, c := range []struct {
		result job.DeviceResult
		want   string
	}{
		{job.DeviceResult{Run: proxy.Run{Function: "net.load_config", Diff: "+a"}, Outcome: job.Changed}, undo},
		{job.DeviceResult{Outcome: job.Changed}, ask},
		{job.DeviceResult{Run: proxy.Run{Diff: "+a"}, Outcome: job.Failed}, ask},
		{job.DeviceResult{Run: proxy.Run{Diff: "+a"}, Outcome: job.Unreachable}, ask},
		{job.DeviceResult{Outcome: job.Interrupted}, ask},
		{job.DeviceResult{Run: proxy.Run{DryRun: true}, Outcome: job.Interrupted}, skip},
		{job.DeviceResult{Run: proxy.Run{Diff: "+a"}, Outcome: job.Pending}, skip}, // a commit that is only scheduled
		{job.DeviceResult{Outcome: job.OK}, skip},
		{job.DeviceResult{Outcome: job.Failed}, skip},
		{job.DeviceResult{Outcome: job.Unreachable}, skip},
		{job.DeviceResult{Outcome: job.Skipped}, skip},
	} {
		executor := &canned{}
		c.result.JID, c.result.Device = "7", "sw1"
		_, err := Undo(t.Context(), executor, job.Spec{}, []job.DeviceResult{c.result}, false)
		got := undo
		switch {
		case errors.Is(err, ErrNothingToUndo) && executor.spec == nil:
			got = skip
		case err != nil:
			t.Fatal(err)
		case executor.spec.Part("1", "sw1").Args.Keywords.Has("if_changed"):
			got = ask
		}
		if got != c.want {
			t.Errorf("%+v is %s, and should be %s", c.result, got, c.want)
		}
	}
}

func TestUndoRefusesARunningJob(t *testing.T) {
	executor := &canned{}
	results := []job.DeviceResult{{Run: proxy.Run{Device: "sw1", Diff: "+a"}, Outcome: job.Changed}, {Run: proxy.Run{Device: "sw2"}, Outcome: job.Running}}
	if _, err := Undo(t.Context(), executor, job.Spec{}, results, false); err == nil || executor.spec != nil {
		t.Errorf("got the error %v, and the job %v", err, executor.spec)
	}
}
