package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/internal/modules/rollout"
)

// large is a state after which a draft is too dear to send again for each further one.
const large = `large: <{% for n in range(1000, 1150) %}vlan {{ n }}\n   name a-name-that-takes-room\n{% endfor %}>]}` + "\n"

func TestALargePlanEndsAsAPlainApplyDoes(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, sls := rand.New(rand.NewPCG(seed, 0)), large
			for i := range 12 {
				text := fmt.Sprintf([]string{"vlan %d", "no vlan %d"}[random.IntN(2)], 5+random.IntN(2))
				sls += fmt.Sprintf("s%d: <%s>]}\n", i, text)
				if random.IntN(2) == 0 {
					sls += fmt.Sprintf("after%d: <vlan %d>, onchanges: [s%[1]d]]}\n", i, 100+i)
				}
			}
			expectAsPlainApply(t, sls)
		})
	}
}

func TestWhoeverReadsADiffGetsTheTrueOneInALargePlan(t *testing.T) {
	const again = "a: <vlan 5>]}\nb: <vlan 5>"
	for name, sls := range map[string]string{
		"onchanges_in": again + ", onchanges_in: [netconfig: c]]}\nc: <vlan 6>]}",
		"glob":         again + "]}\nc: <vlan 6>, onchanges_any: [netconfig: 'b*']]}",
		"watch":        again + "]}\nc: {module.wait: [test.ping: [], watch: [b]]}",
		"listen":       again + "]}\nc: {module.wait: [test.ping: [], listen: [netconfig: b]]}",
		"listen_in":    again + ", listen_in: [module: c]]}\nc: {module.wait: [test.ping: []]}",
		"template":     "a: <vlan 5>]}\nb: <{% raw %}vlan {{ 6 if salt['net.load_config'](text='vlan 5').diff else 7 }}{% endraw %}>]}",
		"nested run": "a: <vlan 5>]}\nb: <{% raw %}{% set run = salt['state.single']('netconfig.managed', 'n', template_source='vlan 5') %}" +
			"vlan {{ 6 if (run.values() | first).changes else 7 }}{% endraw %}>]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectAsPlainApply(t, large+sls)
		})
	}
}

func (s site) countCommands() *atomic.Int64 {
	var commands atomic.Int64
	s.Inject(func(request fault.Request) fault.Fault {
		commands.Add(int64(len(request.Commands)))
		return fault.Fault{}
	})
	return &commands
}

func TestAPlanSendsNoMoreForEachStateAsThereAreMore(t *testing.T) {
	sent := func(states int) int64 {
		s := newSite(t, large+fmt.Sprintf("{%% for n in range(2, %d) %%}s{{ n }}: <vlan {{ n }}\\n   name n{{ n }}>]}\n{%% endfor %%}", 2+states), "")
		commands := s.countCommands()
		if diff := s.plan().Diff; strings.Count(diff, "+vlan") != 150+states {
			t.Fatal(diff)
		}
		return commands.Load()
	}
	if few, some, many := sent(30), sent(60), sent(90); many-some != some-few {
		t.Errorf("30, 60 and 90 states took %d, %d and %d commands", few, some, many)
	}
}

func TestARejectedLineInALargePlanNamesItsState(t *testing.T) {
	const bad = `a: <vlan 5>]}` + "\n" + `bad: <vlan 6\nvlann 7>]}` + "\n"
	for name, later := range map[string]string{
		"last":    "",
		"another": "b: <vlan 8>]}\nworse: <vlannn 9>]}",
		"heeded":  "b: <vlan 8>]}\nc: <vlan 9>, onchanges: [b]]}",
		"ignored": "b: <vlan 8>, unless: [{fun: net.load_config, text: vlan 8, test: True, get_return: already_configured}]]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, large+bad+later, "")
			err := s.call(rollout.ApplyFunction).Err
			for _, want := range []string{"the state bad failed", ":2", `rejected "vlann 7"`} {
				if err == nil || !strings.Contains(err.Error(), want) || s.Commits() != 0 || len(s.Pending()) != 0 {
					t.Errorf("no %q in %v, after %d commits", want, err, s.Commits())
				}
			}
		})
	}
}

func TestARejectedLineIsFoundWithoutAskingAboutEachState(t *testing.T) {
	const states = 128
	for _, bad := range []int{0, 1, 77, states - 1} {
		t.Run(fmt.Sprint(bad), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, large+fmt.Sprintf("{%% for n in range(%d) %%}s{{ n }}: <vlan{{ 'n' if n == %d }} {{ n + 2 }}>]}\n{%% endfor %%}", states, bad), "")
			commands := s.countCommands()
			if err := s.call(rollout.PlanFunction).Err; err == nil || !strings.Contains(err.Error(), fmt.Sprintf("the state s%d failed", bad)) {
				t.Errorf("the plan ended with %v", err)
			}
			// The device gets the whole plan, and then the part before the rejected line.
			if drafts := commands.Load() / (300 + 2*states); drafts > 4 {
				t.Errorf("the device got %d commands, as much as %d whole drafts", commands.Load(), drafts)
			}
		})
	}
}
