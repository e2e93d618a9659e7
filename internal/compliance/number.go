package compliance

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"goproxy/value"
)

// parseCondition reads a condition on a number. It returns nil for a text that is not meant as one.
func parseCondition(text string) (func(float64) bool, error) {
	if strings.HasPrefix(text, "<") || strings.HasPrefix(text, ">") {
		return parseBound(text)
	}
	if ends := strings.Split(text, "<->"); len(ends) == 2 {
		low, lowOK := numberOf(ends[0])
		high, highOK := numberOf(ends[1])
		if !lowOK || !highOK || low > high {
			return nil, fmt.Errorf("%s is not a range: write two numbers, the lower first, as in 10<->20", value.Repr(text))
		}
		return func(n float64) bool { return low <= n && n <= high }, nil
	}
	before, after, _ := strings.Cut(text, "%")
	percent, percentOK := numberOf(before)
	middle, middleOK := numberOf(after)
	if !percentOK || !middleOK || strings.Trim(before+after, "0123456789.") != "" {
		return nil, nil //nolint:nilnil // a regular expression
	}
	return func(n float64) bool { return Within(n, middle, percent) }, nil
}

// Within reports whether n differs from middle by at most that percentage of it.
func Within(n, middle, percent float64) bool {
	const rounding = 1e-9
	return math.Abs(n-middle) <= math.Abs(middle)*max(percent/100, rounding)
}

func parseBound(text string) (func(float64) bool, error) {
	rest, orEqual := strings.CutPrefix(text[1:], "=")
	bound, ok := numberOf(rest)
	if !ok {
		return nil, fmt.Errorf("%s is not a comparison: write a number after the sign, as in <10 or >=2.5", value.Repr(text))
	}
	below := text[0] == '<'
	return func(n float64) bool {
		if n == bound {
			return orEqual
		}
		return (n < bound) == below
	}, nil
}

// numberOf reads a number, also from a text, which is how many devices give one.
func numberOf(v any) (float64, bool) {
	if flag, isFlag := v.(bool); isFlag {
		if flag {
			return 1, true
		}
		return 0, true
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(value.Str(v)), 64)
	return n, err == nil && !math.IsNaN(n)
}
