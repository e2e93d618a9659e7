package job

import (
	"testing"
	"time"

	"goproxy/proxy"
	"goproxy/value"
)

func TestWhatARunMakesOfDrift(t *testing.T) {
	const apply, kept = "state.apply", "kept"
	excluding, named := value.Args{Keywords: value.NewDict("exclude", "ntp")}, value.Args{Positional: []any{"ntp"}}
	for name, c := range map[string]struct {
		run  DeviceResult
		want string
	}{
		"a highstate":                {DeviceResult{Function: apply, Outcome: Changed, Diff: "+a"}, "no"},
		"a dry run":                  {DeviceResult{Function: apply, Outcome: Pending, DryRun: true}, "yes"},
		"a change left for later":    {DeviceResult{Function: apply, Outcome: Changed, Effects: proxy.Effects{Deferred: true}}, "yes"},
		"a highstate under a timer":  {DeviceResult{Function: apply, Outcome: OK, Effects: proxy.Effects{Provisional: true}}, "unknown"},
		"a failed highstate":         {DeviceResult{Function: apply, Outcome: Failed, DryRun: true}, "unknown"},
		"a partial highstate":        {DeviceResult{Function: apply, Args: excluding, Outcome: Changed}, "unknown"},
		"a plan with states left":    {DeviceResult{Function: "rollout.plan", Outcome: Pending, DryRun: true, Return: value.NewDict("unplanned", value.NewList("a"))}, "unknown"},
		"one SLS":                    {DeviceResult{Function: apply, Args: named, Outcome: Changed, Diff: "+a"}, "unknown"},
		"a dry run of one SLS":       {DeviceResult{Function: apply, Args: named, Outcome: Pending, DryRun: true, Diff: "+a"}, kept},
		"a backup":                   {DeviceResult{Function: apply, Args: named, Outcome: Changed}, kept},
		"a rollback":                 {DeviceResult{Function: "net.rollback", Outcome: Changed, Diff: "-a"}, "unknown"},
		"a refused load":             {DeviceResult{Function: "net.load_config", Outcome: Failed}, kept},
		"a load with a lost reply":   {DeviceResult{Function: "net.load_config", Outcome: Unreachable, Effects: proxy.Effects{Sent: true}}, "unknown"},
		"a load whose process died":  {DeviceResult{Function: "net.load_config", Outcome: Interrupted}, "unknown"},
		"a command that only writes": {DeviceResult{Function: "net.cli", Outcome: Changed, Effects: proxy.Effects{Sent: true}}, kept},
	} {
		earlier := time.Unix(1, 0)
		c.run.Highstate = c.run.Function == apply || c.run.Function == "rollout.plan"
		c.run.Started = time.Unix(2, 0)
		after := Latest{DriftSeen: earlier}.After(c.run)
		got := map[bool]string{true: "yes", false: "no"}[after.Drift]
		if after.DriftSeen.IsZero() {
			got = "unknown"
		} else if after.DriftSeen.Equal(earlier) {
			got = kept
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
