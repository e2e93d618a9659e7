package python_test

import (
	"testing"

	"goproxy/templates/internal/python/rendertest"
)

func TestResultsMatchSalt(t *testing.T) { rendertest.Recorded(t, "testdata/salt.jsonl") }

func TestHugeTextsAreRefused(t *testing.T) {
	rendertest.Limited(t, "text size",
		`'x' * 10**10`,
		`'x'.encode() * 10**10`,
		`'x'.center(10**10)`,
		`'x'.ljust(10**30)`,
		`'1'.zfill(10**10)`,
		`'\t'.expandtabs(10**10)`,
		`'%1000000000000s' % 'x'`,
		`'%*d' % (10**10, 1)`,
		`'%.1000000000f' % 1.5`,
		`'%.1000000000d' % 1`,
		`('%.0s' * 100) % (('x' * 10**6,) * 100)`,
		`'{:1000000000000}'.format(1)`,
		`'{:.1000000000f}'.format(1.5)`,
		`'{:01000000000,}'.format(1)`,
		`('{0!s:.0}' * 100).format('x' * 10**6)`,
		`(1).to_bytes(10**10, 'big')`,
		`('x' * 10**5).replace('x', 'y' * 10**5)`,
		`('x' * 10**5).join(['a'] * 10**5)`,
		`('x' * 10**5).translate({120: 'y' * 10**5})`,
	)
}

func TestHugeListsAreRefused(t *testing.T) {
	rendertest.Limited(t, "number of elements in a value",
		`[0] * 10**10`,
		`10**30 * (0,)`,
		`[0] * 1500000 + [0] * 600000`,
		`(',' * 3000000).split(',')`,
		`('\n' * 3000000).splitlines()`,
		`[].extend('x' * 3000000)`,
	)
}

func TestHugeIntegersAreRefused(t *testing.T) {
	rendertest.Limited(t, "integer size", `10 ** (10**9)`, `2 ** 100000`, `2**10000 * 2**10000`, `(0).from_bytes([1] * 10**4, 'big')`)
}

func TestSearchOfOneLargeValueManyTimesEnds(t *testing.T) {
	rendertest.Limited(t, "compared in a search", `([[1] * 10**4] * 10**5).count([0] * 10**4)`, `[0] * 10**4 in [[1] * 10**4] * 10**5`)
}

func TestErrorsNameTheCause(t *testing.T) {
	rendertest.Explained(t, map[string]string{
		`'Vlan' + 10`:          "unsupported operand types for +: 'str' and 'int'",
		`'Vlan' + vlan`:        "'vlan' is undefined",
		`1 // 0`:               "division by zero",
		`(-8) ** 0.5`:          "a negative number has no fractional power",
		`'%d' % '10'`:          "expected a number for %d, not str",
		`'%s %s' % ('a',)`:     "not enough arguments",
		`'{name}'.format()`:    "there is no key 'name'",
		`'a'.split(',', 1, 2)`: "str.split(): 3 positional arguments were given, but it takes at most 2",
		`'a'.encode('utf-16')`: "the encoding 'utf-16' is not supported",
		`{}.get([])`:           "unhashable type: 'list'",
	})
}
