package fleet_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/drivers"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// pairedRuntime has the pairs a-b and c-d. Its t.change takes a second, and changes the devices that are neither settled nor failing.
func pairedRuntime(t *testing.T, settled, failing string) *proxy.Runtime {
	t.Helper()
	dir := salttest.Chdir(t, salttest.Files{
		"pillar/top.sls": "base: {'L@a,b': [left], 'L@c,d': [right]}", "pillar/left.sls": "pair: 1", "pillar/right.sls": "pair: 2",
	})
	snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	must(t, err)
	change := func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		time.Sleep(time.Second)
		if strings.Contains(failing, call.ID()) {
			return nil, errors.New("it broke")
		}
		if !strings.Contains(settled, call.ID()) {
			call.ReportDiff("+vlan 10")
		}
		return true, nil
	}
	table, err := proxy.NewTable(proxy.Module{Name: "t", Functions: []proxy.Function{{Name: "change", Doc: "A test.", Effect: proxy.Writes, Run: change}}})
	must(t, err)
	rt, err := proxy.NewRuntime(table, []drivers.Driver{{Name: "eos", Vendor: "Arista"}}, snapshot)
	must(t, err)
	t.Cleanup(func() { rt.Close() })
	return rt
}

func TestSpreadingInWaves(t *testing.T) {
	pairs := []string{"pair"}
	for name, test := range map[string]struct {
		pace                   job.Strategy
		settled, failing, want string
	}{
		"a canary goes first": {
			pace: job.Strategy{Canary: 1}, want: "a@0:changed b@1:changed c@1:changed d@1:changed e@1:changed",
		},
		"only a change makes a canary": {
			pace: job.Strategy{Canary: 2}, settled: "a", want: "a@0:ok b@0:changed c@1:changed d@2:changed e@2:changed",
		},
		"a failed canary stops all, whatever the limit": {
			pace: job.Strategy{Canary: 1, MaxFailures: 3}, failing: "a", want: "a@0:failed b@1:skipped c@1:skipped d@1:skipped e@1:skipped",
		},
		"a pause follows a change, but not the last": {
			pace: job.Strategy{Canary: 1, Pause: time.Minute}, settled: "a", want: "a@0:ok b@1:changed c@62:changed d@62:changed e@62:changed",
		},
		"partners take turns": {
			pace: job.Strategy{NeverTogether: pairs}, want: "a@0:changed b@1:changed c@0:changed d@1:changed e@0:changed",
		},
		"the first failure stops the waves, and cuts the pause short": {
			pace: job.Strategy{NeverTogether: pairs, Pause: time.Minute}, failing: "a", want: "a@0:failed b@1:skipped c@0:changed d@1:skipped e@0:changed",
		},
		"a failed device's partner is left alone": {
			pace: job.Strategy{NeverTogether: pairs, MaxFailures: 3}, failing: "a", want: "a@0:failed b@3:skipped c@1:changed d@3:changed e@2:changed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			runner := fleet.Runner{Runtime: pairedRuntime(t, test.settled, test.failing)}
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				running, err := runner.Start(t.Context(), job.Spec{Request: proxy.Request{Function: "t.change"}, Strategy: test.pace}, devices())
				must(t, err)
				check(t, "the runs", timeline(running, began), test.want)
				if took := time.Since(began); took > 63*time.Second {
					t.Errorf("the job ended after %s", took)
				}
			})
		})
	}
}
