package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"goproxy/drivers"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

func TestMain(m *testing.M) {
	// The clock that times regular expressions stops by itself, a little after the last one.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2.runClock"))
}

// newRuntime returns a runtime whose functions t.read and t.write run work, and whose driver cannot connect.
func newRuntime(t *testing.T, files salttest.Files, work func(ctx context.Context, device string) error) *proxy.Runtime {
	t.Helper()
	dir := salttest.Chdir(t, files)
	snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	must(t, err)
	run := func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return true, work(ctx, call.ID())
	}
	table, err := proxy.NewTable(proxy.Module{Name: "t", Functions: []proxy.Function{
		{Name: "read", Doc: "A test.", Effect: proxy.Reads, Run: run},
		{Name: "write", Doc: "A test.", Effect: proxy.Writes, Run: run},
	}})
	must(t, err)
	rt, err := proxy.NewRuntime(table, []drivers.Driver{{Name: "eos", Vendor: "Arista"}}, snapshot)
	must(t, err)
	t.Cleanup(func() { rt.Close() })
	return rt
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestInventory(t *testing.T) {
	const control = "proxy: {proxytype: deltaproxy, ids: [d1, d2, d1, ctl]}"
	for name, test := range map[string]struct {
		files     salttest.Files
		want, err string
	}{
		"devices first":         {files: salttest.Files{"goproxy.yml": "devices: [a, b]", "roster": "r1:"}, want: "a b"},
		"a roster":              {files: salttest.Files{"roster": "{% for i in (2, 1) %}\nr{{ i }}: {}\n{% endfor %}"}, want: "r2 r1"},
		"a roster from Windows": {files: salttest.Files{"roster": "\ufeffzürich:\r\n  host: a\r\n"}, want: "zürich"},
		"an empty roster":       {files: salttest.Files{"roster": "# none", "pillar/top.sls": "base: {p1: []}"}, want: "p1"},
		"another roster kind":   {files: salttest.Files{"master": "roster: cloud", "pillar/top.sls": "base: {p1: []}"}, err: "master:1: goproxy cannot read a roster"},
		"a roster done without": {files: salttest.Files{"master": "roster: ansible\ndo_without: [roster]", "roster": "all: {}", "pillar/top.sls": "base: {p1: []}"}, want: "p1"},
		"a missing roster":      {files: salttest.Files{"master": "roster: file"}, err: "the roster roster cannot be read"},
		"a number for an id":    {files: salttest.Files{"roster": "a:\n010:"}, err: "roster:2: this id reads as"},
		"configured ids":        {files: salttest.Files{"proxy": "proxy: {proxytype: deltaproxy, ids: [d1]}"}, want: "d1"},
		"ids that are no list":  {files: salttest.Files{"proxy": "proxy: {proxytype: deltaproxy, ids: d1}"}, err: "proxy:1: proxy:ids must be a list"},
		"the configuration's id": {
			files: salttest.Files{"proxy": "id: ctl", "pillar/top.sls": "base: {'c*': [c], other: []}", "pillar/c.sls": control}, want: "d1 d2",
		},
		"a control in the top file": {
			files: salttest.Files{"pillar/top.sls": "base: {ctl: [c], other: []}", "pillar/c.sls": control}, want: "d1 d2",
		},
		"a broken control": {
			files: salttest.Files{"proxy": "metaproxy: deltaproxy", "pillar/top.sls": "base: {ctl: [c], other: []}", "pillar/c.sls": "{{ x }}"},
			err:   "'ctl' may be the control proxy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			ids, err := newRuntime(t, test.files, nil).Inventory(t.Context())
			check(t, "ids", ids, strings.Fields(test.want))
			if (err != nil) != (test.err != "") || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Errorf("got the error %v, want %q", err, test.err)
			}
		})
	}
}

func TestARefreshSeesTheRostersEdits(t *testing.T) {
	rt := newRuntime(t, salttest.Files{"goproxy.yml": "proxy: {driver: eos, host: shared}", "roster": "a: {host: old}"}, nil)
	address := func() string {
		return fleet.Describe(t.Context(), rt, fleet.Selection{IDs: []string{"a"}}).Devices[0].Address
	}
	check(t, "the address", address(), "old")
	salttest.Write(t, salttest.Files{"roster": "a: {host: new}"})
	check(t, "the same snapshot's", address(), "old")
	_, err := rt.Refresh(t.Context())
	must(t, err)
	check(t, "the next snapshot's", address(), "new")
}

func selected(t *testing.T, rt *proxy.Runtime, target string) string {
	t.Helper()
	selection, err := fleet.Select(t.Context(), rt, job.Target{Expr: target})
	if !errors.Is(err, fleet.ErrNoDevice) {
		must(t, err)
	}
	for _, device := range selection.Undecided {
		mark := "!"
		if errors.Is(device.Err, fleet.ErrNeedsContact) {
			mark = "?"
		}
		selection.IDs = append(selection.IDs, device.ID+mark)
	}
	return strings.Join(selection.IDs, " ")
}

func TestTargetsOnDevicesThatWereNeverContacted(t *testing.T) {
	rt := newRuntime(t, salttest.Files{
		"goproxy.yml":    "nodegroups: {new: 'G@version:4.3*', pair: 'L@a,broken'}",
		"roster":         "a: {driver: eos, host: a}\nb: {driver: eos, host: b, grains: {model: m1}}\nnologin:\nbroken:",
		"pillar/top.sls": "base: {'*': [all], broken: [missing]}",
		"pillar/all.sls": "hostname: {{ grains['id'] }}\ninterfaces: []",
	}, nil)
	for target, want := range map[string]string{
		"N@pair":                   "a broken",
		"G@os:eos":                 "a b broken!",
		"G@model:m1":               "b a? broken!",
		"G@model:unknown":          "a? broken!",
		"not G@version:0.0.0":      "nologin a? b? broken!",
		"b and P@hostname:b":       "b?",
		"a or N@new":               "a b? broken!",
		"G@os:nxos and G@serial:*": "broken!",
		"a and G@*:unknown":        "a?",
		"I@hostname:a not broken":  "a",
	} {
		check(t, target, selected(t, rt, target), want)
	}
}

func TestPillarThatReadsTheDeviceLeavesAPillarTargetUndecided(t *testing.T) {
	for _, text := range []string{
		"{{ grains.model }}", `{{ grains["version"] }}`, "{{ grains.get('serial', '') }}",
		"{% set g = grains %}{{ g.model }}", "{% for k in ['model'] %}{{ grains[k] }}{% endfor %}", "{{ grains.interfaces[0] }}",
	} {
		t.Run(text, func(t *testing.T) {
			rt := newRuntime(t, salttest.Files{"roster": "a: {driver: eos, host: a}", "pillar/top.sls": "base: {a: [p]}", "pillar/p.sls": "x: " + text}, nil)
			check(t, "the selection", selected(t, rt, "I@x:unknown"), "a?")
		})
	}
}
