package platform

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/fault"
)

// pairs returns states that each add a VLAN, and after each a state that names it on a change, and so needs a preview.
func (b *bench) pairs(count int) (sls []string) {
	for i := 101; i < 101+count; i++ {
		sls = append(sls, b.addsVLAN(fmt.Sprint("add", i), i),
			managed(fmt.Sprint("name", i), fmt.Sprintf("vlan %d\n name n%[1]d", i), fmt.Sprintf("onchanges: [add%d]", i)))
	}
	return sls
}

func (b *bench) checkLeftNoSession() {
	b.T.Helper()
	if b.checkHolds(b.running()); len(b.sw.Files()) > 0 {
		b.T.Errorf("the switch has the pending sessions %q", b.sw.Files())
	}
}

func TestALongRunSendsEachTextABoundedNumberOfTimes(t *testing.T) {
	t.Parallel()
	b := newBench(t, platforms(t)[0])
	var sent atomic.Int64
	b.sw.Inject(func(request fault.Request) fault.Fault {
		if slices.Contains(request.Commands, "vlan 101") {
			sent.Add(1)
		}
		return fault.Fault{}
	})
	b.apply(b.pairs(60)).expect(t, 0, map[string]string{"add160": changed, "name160": changed})
	if b.checkLeftNoSession(); sent.Load() > 15 {
		t.Errorf("the first text was sent in %d requests", sent.Load())
	}
}

func TestALongRunOutlivesItsPreviewSession(t *testing.T) {
	t.Parallel()
	eos := platforms(t)[0]
	stepwise := newBench(t, eos)
	want := stepwise.apply(stepwise.pairs(24), "commit_per=state").outcomes()
	for name, interfere := range map[string]func(b *bench) fault.Fault{
		"removed": func(b *bench) fault.Fault {
			_, _ = b.sw.Exec("configure session " + b.sw.Files()[0] + " abort")
			return fault.Fault{}
		},
		"stale": func(b *bench) fault.Fault {
			_, _ = b.sw.Exec("configure", "ntp server 192.0.2.9")
			return fault.Fault{}
		},
		"unanswered": func(*bench) fault.Fault { return fault.Fault{Kind: fault.Drop, After: true} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, eos)
			var once sync.Once
			b.sw.Inject(func(request fault.Request) (f fault.Fault) {
				if slices.Contains(request.Commands, "vlan 120") {
					once.Do(func() { f = interfere(b) })
				}
				return f
			})
			if diff := cmp.Diff(want, b.apply(b.pairs(24)).outcomes()); diff != "" {
				t.Errorf("(-state +job):\n%s", diff)
			}
			if b.checkLeftNoSession(); strings.Contains(b.running(), "192.0.2.9") != (name == "stale") {
				t.Errorf("the switch has\n%s", b.running())
			}
		})
	}
}

func TestALongRunThatFailsLeavesNoSession(t *testing.T) {
	t.Parallel()
	b := newBench(t, platforms(t)[0])
	for bad, comment := range map[string]string{managed("bad", b.bad): `^false: <template_source>:2: .*frobnicate`, "bad: test.fail_without_changes": "^false"} {
		b.apply(append(b.pairs(24), bad)).expect(t, 1, map[string]string{"name124": notMade, "bad": comment})
		b.checkHolds(b.old)
		b.checkLeftNoSession()
	}
}
