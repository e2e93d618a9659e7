package configtext

import (
	"slices"
	"strconv"
	"strings"
)

// isSameAmount reports whether printed is as good as written, after the start of a line. A device shows
// some amounts with trailing zeros, as in "storm-control broadcast level 0.50", and takes them without.
func isSameAmount(before, printed, written string) bool {
	words := strings.Fields(before + printed)
	takesAmounts := len(words) > 0 && (words[0] == "storm-control" || words[0] == "transceiver")
	return takesAmounts && slices.EqualFunc(strings.Fields(printed), strings.Fields(written), func(a, b string) bool {
		x, xErr := strconv.ParseFloat(a, 64)
		y, yErr := strconv.ParseFloat(b, 64)
		return a == b || xErr == nil && yErr == nil && x == y
	})
}
