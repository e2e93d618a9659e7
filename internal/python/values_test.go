package python_test

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"goproxy/value"
)

func randomKey(r *rand.Rand, depth int) any {
	if depth > 0 && r.IntN(8) == 0 {
		return value.Tuple{randomKey(r, depth-1), randomKey(r, depth-1)}
	}
	keys := []any{
		nil, true, false, r.IntN(5000) + 2, -r.Int(), new(big.Int).Lsh(big.NewInt(r.Int64()|1), 80), r.NormFloat64(), 7000.0, 1e300, math.Inf(-1),
		"", "10", "d", "é\n\"\\<\u2028\x00😀", "no \xff\xfe UTF-8", value.Bytes(""), value.Bytes([]byte{byte(r.Int()), 0, 0xff}),
	}
	return keys[r.IntN(len(keys))]
}

func randomValue(r *rand.Rand, depth int) any {
	if depth == 0 {
		return randomKey(r, 1)
	}
	items, dict := make([]any, r.IntN(5)), &value.Dict{}
	for i := range items {
		items[i] = randomValue(r, r.IntN(depth))
		dict.Set(randomKey(r, 2), items[i])
	}
	return []any{dict, dict, value.NewList(items...), value.Tuple(items), value.NewSet(randomKey(r, 2)), math.NaN()}[r.IntN(6)]
}

func TestValuesSurviveBothWays(t *testing.T) {
	t.Parallel()
	j, r := begin(t, start(t)), rand.New(rand.NewPCG(19, 1))
	for range 500 {
		v := randomValue(r, 5)
		want := value.Repr(v) // which tells order and types
		j.want(want, "rebuild", v)
		j.want(want, "run", "result = rebuild(__salt__['host.echo'](rebuild(args[0])))", v)
		if got := value.Repr(v); got != want {
			t.Fatalf("an argument has changed from %s to %s", want, got)
		}
	}
}

func TestPythonsOwnTypesBecomeData(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	j.want("[{'a': 1}, (1, 2), 'red', 5, [0, 1], ['k'], [2], b'x', {3}]", "run", `
import collections, enum
class Colour(str, enum.Enum): RED = 'red'
result = [collections.OrderedDict(a=1), collections.namedtuple('P', 'x y')(1, 2), Colour.RED, enum.IntEnum('N', {'A': 5}).A,
          range(2), {'k': 1}.keys(), (__salt__['host.echo'](n) for n in [2]), bytearray(b'x'), frozenset([3])]`)
	items, _ := value.Items(j.must("run", "import datetime as d; result = d.date(2020, 1, 2), d.date(2020, 1, 2), d.timedelta(0)"))
	if value.Str(items[0]) != "2020-01-02" || !value.Equal(items[0], items[1]) || !value.Truth(items[0]) || value.Truth(items[2]) {
		t.Errorf("got %v", items)
	}
	j.want("2020", "run", "result = args[0].year", items[0])
}

func TestChangesInPlaceAreSeenOnBothSides(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	given := value.NewDict("first", 1, "second", 2)
	j.function = func(_ context.Context, args value.Args) (any, error) {
		seen := value.Repr(given)
		args.Positional[0].(*value.List).Append("go")
		return seen, nil
	}
	j.want(`("{'first': 1, 'second': 2, 'new': []}", ['go'])`, "run", `
d, own = args[0], []
d['new'] = []
result = __salt__['host.change'](own), own
d['new'].append('later')
d['first'] = bool(d.pop('first'))`, given)
	if got, want := value.Repr(given), "{'second': 2, 'new': ['later'], 'first': True}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	vlans := value.NewList(10)
	j.pillar.Set("vlans", vlans)
	j.must("run", "__context__['vlans'] = __pillar__['vlans']")
	vlans.Append(20)
	j.want("[10, 20, 30]", "run", "__context__['vlans'].append(30); result = __pillar__['vlans']")
	if len(vlans.Items) != 3 {
		t.Errorf("pillar has %v", vlans.Items)
	}
}

func TestAValueThatCannotCrossFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	deep := value.NewList()
	for range value.MaxDepth + 1 {
		deep = value.NewList(deep)
	}
	if _, err := j.try(t.Context(), "echo", deep); err == nil || !strings.Contains(err.Error(), "nesting depth") {
		t.Errorf("got %v", err)
	}
	for _, source := range []string{"result = []\nfor _ in range(300): result = [result]", "result = {frozenset(): 1}", `result = ['\ud800']`} {
		if _, err := j.try(t.Context(), "run", source); err == nil {
			t.Errorf("%s: no error", source)
		}
		j.want("[1]", "rebuild", value.NewList(1))
	}
}

func TestExceptionsCrossBothWays(t *testing.T) {
	t.Parallel()
	j := begin(t, start(t))
	j.function = func(ctx context.Context, args value.Args) (any, error) {
		if args.Positional[0] == nil {
			return nil, errHost
		}
		return j.try(ctx, "run", args.Positional...)
	}
	j.want("'kept'", "run", `
class Own(Exception): detail = 'kept'
try: __salt__['host.nest']('raise args[0]()', Own)
except Own as error: result = error.detail`)
	_, err := j.try(t.Context(), "run", `__salt__['host.nest']("__salt__['host.nest'](None)")`)
	if want := "salt/sample.py:25: the host has failed"; !errors.Is(err, errHost) || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	if _, err = j.try(t.Context(), "run", "raise OSError(__file__)"); err.Error() != "salt/sample.py:25: OSError: salt/sample.py" {
		t.Errorf("got %v", err)
	}
}
