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
		"a highstate":                {DeviceResult{Run: proxy.Run{Function: apply, Diff: "+a"}, Outcome: Changed}, "no"},
		"a dry run":                  {DeviceResult{Run: proxy.Run{Function: apply, DryRun: true}, Outcome: Pending}, "yes"},
		"a change left for later":    {DeviceResult{Run: proxy.Run{Function: apply, Effects: proxy.Effects{Deferred: true}}, Outcome: Changed}, "yes"},
		"a highstate under a timer":  {DeviceResult{Run: proxy.Run{Function: apply, Effects: proxy.Effects{Provisional: true}}, Outcome: OK}, "unknown"},
		"a failed highstate":         {DeviceResult{Run: proxy.Run{Function: apply, DryRun: true}, Outcome: Failed}, "unknown"},
		"a partial highstate":        {DeviceResult{Run: proxy.Run{Function: apply, Args: excluding}, Outcome: Changed}, "unknown"},
		"a plan with states left":    {DeviceResult{Run: proxy.Run{Function: "rollout.plan", DryRun: true}, Outcome: Pending, Return: value.NewDict("unplanned", value.NewList("a"))}, "unknown"},
		"one SLS":                    {DeviceResult{Run: proxy.Run{Function: apply, Args: named, Diff: "+a"}, Outcome: Changed}, "unknown"},
		"a dry run of one SLS":       {DeviceResult{Run: proxy.Run{Function: apply, Args: named, DryRun: true, Diff: "+a"}, Outcome: Pending}, kept},
		"a backup":                   {DeviceResult{Run: proxy.Run{Function: apply, Args: named}, Outcome: Changed}, kept},
		"a rollback":                 {DeviceResult{Run: proxy.Run{Function: "net.rollback", Diff: "-a"}, Outcome: Changed}, "unknown"},
		"a refused load":             {DeviceResult{Run: proxy.Run{Function: "net.load_config"}, Outcome: Failed}, kept},
		"a load with a lost reply":   {DeviceResult{Run: proxy.Run{Function: "net.load_config", Effects: proxy.Effects{Sent: true}}, Outcome: Unreachable}, "unknown"},
		"a load whose process died":  {DeviceResult{Run: proxy.Run{Function: "net.load_config"}, Outcome: Interrupted}, "unknown"},
		"a command that only writes": {DeviceResult{Run: proxy.Run{Function: "net.cli", Effects: proxy.Effects{Sent: true}}, Outcome: Changed}, kept},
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
