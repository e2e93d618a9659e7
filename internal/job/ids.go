package job

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// CompareIDs orders ids as people count: sw2 before sw10.
func CompareIDs(a, b string) int {
	for restA, restB := a, b; restA != "" && restB != ""; {
		var x, y string
		x, restA = cutPart(restA)
		y, restB = cutPart(restB)
		order := strings.Compare(x, y)
		if isDigit(x[0]) && isDigit(y[0]) {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// cutPart cuts a text after its leading digits, or else before its first digit.
func cutPart(text string) (part, rest string) {
	end := 0
	for end < len(text) && isDigit(text[end]) == isDigit(text[0]) {
		end++
	}
	return text[:end], text[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// FoldIDs sorts ids, and folds three or more that count up into a range such as sw1-sw790.
func FoldIDs(ids []string) (ranges []string) {
	for rest := slices.SortedFunc(slices.Values(ids), CompareIDs); len(rest) > 0; {
		n := countingUp(rest)
		switch {
		case n < 3:
			n, ranges = 1, append(ranges, rest[0])
		case strings.Contains(rest[0], "-"):
			ranges = append(ranges, rest[0]+" to "+rest[n-1])
		default:
			ranges = append(ranges, rest[0]+"-"+rest[n-1])
		}
		rest = rest[n:]
	}
	return ranges
}

// countingUp returns how many of the first ids differ only in one number, which goes up by one.
func countingUp(ids []string) int {
	for before, after := "", ids[0]; after != ""; {
		var part string
		part, after = cutPart(after)
		if first, err := strconv.ParseUint(part, 10, 32); err == nil {
			n := 1
			for ; n < len(ids); n++ {
				next := strconv.FormatUint(first+uint64(n), 10)
				if ids[n] != before+strings.Repeat("0", max(len(part)-len(next), 0))+next+after {
					break
				}
			}
			if n > 1 {
				return n
			}
		}
		before += part
	}
	return 1
}

// FirstIDs lists at most so many ids, and counts the rest.
func FirstIDs(ids []string, most int) string {
	if len(ids) <= most {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:most], ", "), len(ids)-most)
}
