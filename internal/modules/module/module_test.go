package module_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/module"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/state"
	"goproxy/internal/modules/test"
	"goproxy/proxy"
)

// The conformance cases show what matches Salt. These show the rest.
func TestRun(t *testing.T) {
	for _, c := range []struct {
		name, arguments, outcome, note string
		writes                         []string
	}{{
		name:      "a mapping is not spread into its keys",
		arguments: "{spy.write: {what: a, test: true}}",
		outcome:   "False: 'spy.write' failed: its arguments must be a list, not dict; start each with '- '",
	}, {
		name:      "an error stops the list, and keeps what was done",
		arguments: "{'spy.write:1': [a]}, {test.exception: [no route]}, {'spy.write:2': [b]}",
		outcome:   "False: 'test.exception' failed: no route, spy.write:1: True",
		writes:    []string{"a"},
	}, {
		name:      "an unknown function stops all",
		arguments: "{spy.write: [a]}, {spy.wirte: [b]}",
		outcome:   "False: Unavailable function: spy.wirte.",
		note:      "did you mean 'spy.write'?",
	}, {
		name:      "a run that does not compile is a failure",
		arguments: "{name: state.apply}, {mods: absent}",
		outcome:   "False: Module function state.apply executed",
	}, {
		name:      "an empty run is not",
		arguments: "{name: state.apply}, {mods: empty}",
		outcome:   "True: Module function state.apply executed",
	}, {
		name:      "kwargs reach named parameters",
		arguments: "{name: state.apply}, {mods: inner}, {kwargs: {test: true}}",
		outcome:   "True: Module function state.apply executed",
	}, {
		name:      "parameters stand before the rest",
		arguments: "{name: test.raise_exception}, {m_name: KeyError}, {args: [vlan]}",
		outcome:   "False: Module function test.raise_exception threw an exception. Exception: KeyError: vlan",
	}, {
		name:      "an ignored argument is noted",
		arguments: "{name: spy.write}, {what: a}, {wait: 1}",
		outcome:   "True: Module function spy.write executed",
		note:      "main.sls:1: 'wait' in 'a' is not a parameter of spy.write",
		writes:    []string{"a"},
	}, {
		name:      "a returner is refused",
		arguments: "{name: spy.write}, {what: a}, {returner: syslog}",
		outcome:   "False: a state cannot name a returner; use the setting 'return', which covers the whole job",
	}} {
		t.Run(c.name, func(t *testing.T) {
			spy := &moduletest.Spy{}
			site := moduletest.NewSite(t, map[string]string{
				"salt/main.sls":  "a: {module.run: [" + c.arguments + "]}",
				"salt/inner.sls": "b: {module.run: [{spy.write: [inner]}]}",
				"salt/empty.sls": "",
			}, state.Module(), module.Module(), test.Module(), spy.Module())
			result := site.Call(t.Context(), proxy.Real, "state.apply", "main")
			if got := moduletest.Outcomes(t, result)["a"]; got != c.outcome {
				t.Errorf("got %q, want %q", got, c.outcome)
			}
			if diff := cmp.Diff(c.writes, spy.Writes); diff != "" {
				t.Errorf("writes (-want +got):\n%s", diff)
			}
			if !strings.Contains(strings.Join(result.Notes, "\n"), c.note) {
				t.Errorf("the notes %q lack %q", result.Notes, c.note)
			}
		})
	}
}
