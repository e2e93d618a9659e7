package state_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/module"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/state"
	"goproxy/internal/modules/test"
	"goproxy/proxy"
)

func newSite(t *testing.T, files map[string]string) (moduletest.Site, *moduletest.Spy) {
	t.Helper()
	spy := &moduletest.Spy{}
	files["salt/inner.sls"] = "inner: {module.run: [{spy.write: [inner]}]}"
	return moduletest.NewSite(t, files, state.Module(), module.Module(), test.Module(), spy.Module()), spy
}

func TestNothingInATreeTurnsADryRunIntoARealOne(t *testing.T) {
	trees := map[string]string{
		"state's test":   "a: {module.run: [{spy.write: [a]}, {test: false}]}",
		"function's":     "a: {module.run: [{spy.write: [a, {test: false}]}]}",
		"older syntax":   "a: {module.run: [{name: spy.write}, {what: a}]}",
		"nested run":     "a: {module.run: [{state.apply: [inner, {test: false}]}]}",
		"opts":           "{% do opts.update(test=false) %}\na: {module.run: [{spy.write: [a]}]}",
		"template":       "{% do salt['spy.write']('a') %}\na: test.nop",
		"template's run": "{% do salt['state.apply']('inner', test=false) %}\na: test.nop",
		"guard":          "a: {test.nop: [{onlyif: [{fun: spy.write, what: a}]}]}",
		"guard's run":    "a: {test.nop: [{unless: [{fun: state.apply, mods: inner, test: false}]}]}",
		"slot":           "a: {test.nop: [{b: '__slot__:salt:spy.write(a)'}]}",
		"watch":          "a: test.succeed_with_changes\nb: {module.wait: [{spy.write: [b]}, {watch: [a]}]}",
		"listen":         "a: test.succeed_with_changes\nb: {module.wait: [{spy.write: [b]}, {listen: [a]}]}",
		"prereq":         "a: {test.nop: [{prereq: [b]}]}\nb: {module.run: [{spy.write: [b]}]}",
	}
	for name, sls := range trees {
		t.Run(name, func(t *testing.T) {
			site, spy := newSite(t, map[string]string{"salt/main.sls": sls})
			site.Call(t.Context(), proxy.DryRun, "state.apply", "main", "test=False")
			site.Call(t.Context(), proxy.Real, "state.apply", "main", "test=True")
			site.Call(t.Context(), proxy.Real, "state.test", "main", "test=False")
			site.Call(t.Context(), proxy.Real, "state.show_sls", "main")
			if len(spy.Writes) > 0 {
				t.Fatalf("a dry run wrote %v", spy.Writes)
			}
			if result := site.Call(t.Context(), proxy.Real, "state.apply", "main"); len(spy.Writes) != 1 {
				t.Errorf("the real run wrote %v, want one write: %v, %v", spy.Writes, moduletest.Shown(result), result.Err)
			}
		})
	}
}

func TestARehearsedStateWritesNothingInARealRun(t *testing.T) {
	site, spy := newSite(t, map[string]string{"salt/main.sls": `
drain: {test.nop: [{prereq: [upgrade]}]}
upgrade: {test.succeed_with_changes: [{onlyif: [{fun: state.apply, mods: inner}]}]}
preview: {module.run: [{spy.write: [preview]}, {test: true}]}
slotted: {test.nop: [{b: '__slot__:salt:spy.write(slot)'}, {test: true}]}
`})
	site.Call(t.Context(), proxy.Real, "state.apply", "main")
	if diff := cmp.Diff([]string{"inner"}, spy.Writes); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}
}

func TestAMistypedTestNeverRunsForReal(t *testing.T) {
	site, spy := newSite(t, map[string]string{})
	for _, word := range []string{"Test=True", "tset=True", "test=ture", "test='True'", "test=1", "dry_run=True", "test", "mock=True"} {
		for _, call := range [][]string{{"state.apply", "inner"}, {"state.single", "module.run", "spy.write", "what=a"}} {
			if result := site.Call(t.Context(), proxy.Real, call[0], append(call[1:], word)...); result.HasValue() || len(spy.Writes) > 0 {
				t.Fatalf("%v %s gave %v and wrote %v", call, word, moduletest.Shown(result), spy.Writes)
			}
		}
	}
}

func TestTheSettingTestMakesDryRunsTheDefault(t *testing.T) {
	site, spy := newSite(t, map[string]string{"goproxy.yml": "test: true"})
	if site.Call(t.Context(), proxy.Real, "state.apply", "inner"); len(spy.Writes) > 0 {
		t.Errorf("the run wrote %v", spy.Writes)
	}
}

func TestACompileErrorRunsNothing(t *testing.T) {
	site, spy := newSite(t, map[string]string{"salt/broken.sls": "a: test.nop\nb:\n  test.nop:\n"})
	result := site.Call(t.Context(), proxy.Real, "state.apply", "inner,broken")
	shown, _ := moduletest.Shown(result).(string)
	if !errors.Is(result.Err, proxy.ErrFailed) || !strings.Contains(shown, "broken.sls:3: ") || len(spy.Writes) > 0 {
		t.Errorf("got %s, %v after the writes %v", shown, result.Err, spy.Writes)
	}
}

func TestARunThatCallsItselfEnds(t *testing.T) {
	site, _ := newSite(t, map[string]string{"salt/main.sls": "again: {module.run: [{state.apply: [main]}]}"})
	if result := site.Call(t.Context(), proxy.Real, "state.apply", "main"); !errors.Is(result.Err, proxy.ErrFailed) {
		t.Errorf("got %v, %v", moduletest.Shown(result), result.Err)
	}
}

func TestAnUnknownStateGetsASuggestion(t *testing.T) {
	site, _ := newSite(t, map[string]string{"salt/main.sls": "a: module.rn"})
	notes := site.Call(t.Context(), proxy.Real, "state.apply", "main").Notes
	if !slices.Contains(notes, "the state 'module.rn' is not available; did you mean 'module.run'?") {
		t.Errorf("the notes are %q", notes)
	}
}
