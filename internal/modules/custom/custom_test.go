package custom_test

import (
	"context"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/modules/custom"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// load compiles code as the module m.
func load(t *testing.T, code string, builtin ...proxy.Module) (*proxy.Device, error) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "salt", "_modules"), 0o700))
	for name, text := range map[string]string{"goproxy.yml": salttest.NoWait + "state_dir: state\ngrains: {tags: [a]}", "salt/_modules/m.star": code} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	snapshot, err := source.Load(t.Context(), dir, func(string) string { return "" }, nil)
	must(t, err)
	own, err := custom.Load(t.Context(), snapshot, builtin)
	if err != nil {
		return nil, err
	}
	table, err := proxy.NewTable(append(own, builtin...)...)
	must(t, err)
	rt, err := proxy.NewRuntime(table, nil, snapshot)
	must(t, err)
	return rt.Device("sw1"), nil
}

// run calls a function whose body starts on line 2.
func run(ctx context.Context, t *testing.T, body string, args ...any) proxy.Result {
	t.Helper()
	device, err := load(t, "def f(x=None):\n  "+strings.ReplaceAll(body, "\n", "\n  "))
	must(t, err)
	return device.Run(ctx, proxy.Request{Function: "m.f", Args: value.Args{Positional: args}, ShowSecrets: true})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	given := value.NewDict(
		"z", nil, 1, true, value.Tuple{1, "a"}, -2.5, "é", value.Bytes("\xff"),
		"big", new(big.Int).Lsh(big.NewInt(1), 80), "all", value.NewList(value.NewSet(2, 1), value.Tuple{}, &value.Dict{}),
	)
	result := run(t.Context(), t, "return x", given)
	if got, want := value.Repr(result.Value), value.Repr(given); got != want {
		t.Errorf("got %s, %v; want %s", got, result.Err, want)
	}
}

func TestResultsAreThoseOfPython(t *testing.T) {
	for body, want := range map[string]string{
		"a = [1]; b = a; b += [2]; return a":                                                                   "[1, 2]",
		"k = [0, 1]; d = [5, 7]; d[k.pop()] += 1; d[0] *= 2; d[0] //= 3; return d, k":                          "([3, 8], [0])",
		"n = 6; n -= 1; n <<= 2; n |= 1; n ^= 2; n &= 30; n %= 12; n >>= 1; return n":                          "5",
		"return (1 << 70) * (1 << 40) == 1 << 110, set([1]) | set([2]), {1: 2} | {1: 3}":                       "(True, {1, 2}, {1: 3})",
		"return 1 not in [2], 'a' in 'ab', 0 or 3, 2 < 1, -x if x else 'abc'[::-1]":                            "(True, True, 3, False, 'cba')",
		"return dict(*[{1: 2}], **{'a': 1}), sorted(['b', 'A'], key=lambda s: s)":                              "({1: 2, 'a': 1}, ['A', 'b'])",
		"return sum(range(5)), isinstance('', (int, str)), isinstance([], dict)":                               "(10, True, False)",
		`return json.dumps({'b': [1], 'a': 'é'}, sort_keys=True), json.loads('[1.0]')`:                         `('{"a": "\\u00e9", "b": [1]}', [1.0])`,
		`m = re.match(r'(?P<n>[a-z]+)(\d)?', 'ET/', re.I); return m.group('n', 2), m.groupdict(), m.end()`:     "(('ET', None), {'n': 'ET'}, 2)",
		`return re.sub(r'\d', lambda m: m.group() * 2, 'a1b2'), re.compile('(b)').sub(r'<\1>', 'ab')`:          "('a11b22', 'a<b>')",
		`return re.findall(r'(a)(b)?', 'aab'), re.split(',', 'a,b,c', 1), re.search('x', ''), math.floor(1.5)`: "([('a', ''), ('a', 'b')], ['a', 'b,c'], None, 1)",
		"s = ''\nfor i in range(10000): s += 'interface Ethernet%d\\n' % i\nreturn len(s)":                     "228890",
	} {
		if result := run(t.Context(), t, body); moduletest.Shown(result) != want {
			t.Errorf("%s\ngave %v, %v; want %s", body, moduletest.Shown(result), result.Err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const steps, size, memory, depth = "steps", "size of a Starlark value", "memory", "depth"
	for _, c := range [][2]string{
		{"while True: pass", steps},
		{"l = ['x'] * 100000\nwhile True: 'y' * 999 in l", steps},
		{"'x' * 1000000000", size},
		{"[0] * 100000000", size},
		{"l = [0]\nwhile True: l += l", size},
		{"l = [0]\nwhile True: l.extend(l)", size},
		{"d = {0: 'x'}\nwhile True: d[0] += d[0]", size},
		{"list(range(1 << 40))", size},
		{"f(*range(1 << 40))", size},
		{"s = 'x' * 100000\ns.replace('x', s)", size},
		{"s = 'x' * 100000\ns.join(s.elems())", size},
		{"('{0}' * 100000).format('x' * 100000)", size},
		{"(',' * 10000000).split(',')", size},
		{"t = ()\nfor _ in range(60): t = (t, t)\n{t: 1}", size},
		{"l = []\nfor _ in range(60): l = [l, l]\nstr(l)", size},
		{"['x' * 1000000 for _ in range(1000)]", memory},
		{"l = [0] * 500000\n[l[:] for _ in range(1000)]", memory},
		{"[{} for _ in range(1 << 30)]", memory},
		{"json.loads('[' + '[],' * 5000000 + '0]')", size},
		{"n = 3\nwhile True: n *= n", "digits"},
		{"f()", depth},
		{"__salt__['m.f']()", depth},
		{"l = []\nl.append(l)\nreturn l", depth},
	} {
		runtime.GC() // or the garbage of the case before would add to this one's allowance
		err := run(t.Context(), t, c[0]).Err
		limit, isLimit := errors.AsType[*value.LimitError](err)
		at, located := errors.AsType[*templates.Error](err)
		if !isLimit || !strings.Contains(limit.Limit, c[1]) || !located || !strings.HasSuffix(at.File, "m.star") {
			t.Errorf("%s\ngave %v; want the limit on %s, in m.star", c[0], err, c[1])
		}
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop := func(context.Context, *proxy.Call, value.Bound) (any, error) { cancel(); return true, nil }
	device, err := load(t, "def f():\n  __salt__['job.stop']()\n  while True: pass",
		proxy.Module{Name: "job", Functions: []proxy.Function{{Name: "stop", Doc: "Stop.", Effect: proxy.Reads, Run: stop}}})
	must(t, err)
	if err := device.Run(ctx, proxy.Request{Function: "m.f"}).Err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBrokenFiles(t *testing.T) {
	for source, want := range map[string]string{
		"\ndef f(): return nothing":  "m.star:2: undefined: nothing",
		"\nX = __pillar__['a']":      "m.star:2: __pillar__ belongs to a job",
		"\nX = 1 // 0":               "m.star:2: floored division by zero",
		"def f(x): return x is None": "write == for 'is'",
		"load('m.star', 'f')":        "load each other",
		"__virtualname__ = 3":        "m.star:1: a module's name",
		"def a(): pass\ndef b(): pass\n__func_alias__ = {'b': 'a'}": "m.star:2: the function 'm.a' is already defined",
		"def _f():\n  def g(): return g\n  return g\nG = _f()":      "the global 'G'",
	} {
		if _, err := load(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v; want %s", source, err, want)
		}
	}
}

func TestJobsShareNothing(t *testing.T) {
	device, err := load(t, `
SHARED = [0]
def own(n):
    __grains__["tags"].append(n)
    return __grains__["tags"] + [x for x in SHARED]
def shared(): return SHARED
def change(): SHARED.append(1)
`)
	must(t, err)
	var jobs sync.WaitGroup
	for n := range 32 {
		jobs.Go(func() {
			shared := device.Run(t.Context(), proxy.Request{Function: "m.shared", ShowSecrets: true})
			shared.Value.(*value.List).Items[0] = n
			result := device.Run(t.Context(), proxy.Request{Function: "m.own", Args: value.Args{Positional: []any{n}}})
			if !value.Equal(result.Value, value.NewList("a", n, 0)) {
				t.Errorf("job %d got %v, %v", n, moduletest.Shown(result), result.Err)
			}
		})
	}
	jobs.Wait()
	if err := device.Run(t.Context(), proxy.Request{Function: "m.change"}).Err; err == nil || !strings.Contains(err.Error(), "frozen") {
		t.Errorf("changing a global gave %v", err)
	}
}

func TestADryRunCannotWrite(t *testing.T) {
	var spy moduletest.Spy
	device, err := load(t, "def f(): __salt__['spy.write']('it')", spy.Module())
	must(t, err)
	if err := device.Run(t.Context(), proxy.Request{Function: "m.f", Mode: proxy.DryRun}).Err; !errors.Is(err, proxy.ErrWrites) {
		t.Errorf("the dry run gave %v", err)
	}
	must(t, device.Run(t.Context(), proxy.Request{Function: "m.f"}).Err)
	if len(spy.Writes) != 1 {
		t.Errorf("a dry run and a real one wrote %v", spy.Writes)
	}
}
