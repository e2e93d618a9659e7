package query

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/internal/backup"
)

// twins returns for each line of now the index of the same line in old, or -1. Lines are
// the same only in the same section and in the same order, which matters in an ACL.
func twins(old, now outline) []int {
	twin := slices.Repeat([]int{-1}, len(now))
	var pair func(a, b span)
	pair = func(a, b span) {
		for ; a.start < a.end && b.start < b.end && old[a.start].key == now[b.start].key; a.start, b.start = old[a.start].end, now[b.start].end {
			twin[b.start] = a.start
			pair(old.under(a.start), now.under(b.start))
		}
		if a.start == a.end || b.start == b.end {
			return
		}
		for l := longestCommon(old, now, a, b); l != nil; l = l.before {
			twin[l.now] = l.old
			pair(old.under(l.old), now.under(l.now))
		}
	}
	pair(span{0, len(old)}, span{0, len(now)})
	return twin
}

// link is a pair of equal lines, in a chain that runs backwards.
type link struct {
	old, now int
	before   *link
}

// longestCommon is Hunt and Szymanski's algorithm. It stays quick and exact for a large change of lines that
// are mostly unique, where a diff library gives up and would blame lines that nobody has touched.
func longestCommon(old, now outline, a, b span) *link {
	const maxRepeats = 64 // a line that is repeated more often is paired in turn, or time would be quadratic
	places := map[string][]int{}
	for _, i := range old.members(a) {
		places[old[i].key] = append(places[old[i].key], i)
	}
	chains := []*link{nil} // by length, that which ends earliest in old
	for _, j := range now.members(b) {
		candidates := places[now[j].key]
		if len(candidates) > maxRepeats {
			candidates, places[now[j].key] = candidates[:1], candidates[1:]
		}
		for _, i := range slices.Backward(candidates) {
			length, found := slices.BinarySearchFunc(chains[1:], i, func(l *link, i int) int { return cmp.Compare(l.old, i) })
			if found {
				continue
			}
			if length+1 == len(chains) {
				chains = append(chains, nil)
			}
			chains[length+1] = &link{i, j, chains[length]}
		}
	}
	return chains[len(chains)-1]
}

// Compare returns the masked lines that differ between two configs, marked with - or +, under their parent lines.
func Compare(before, after backup.Config) string {
	old, now := parse(before.Text), parse(after.Text)
	oldShown, nowShown := shown(before), shown(after)
	twin := twins(old, now)
	var out strings.Builder
	printed := make([]bool, len(now))
	var walk func(a, b span, section int)
	mark := func(sign, text string, section int) {
		if section >= 0 && !printed[section] {
			for _, parent := range append(now.parents(section), section) {
				if !printed[parent] {
					printed[parent] = true
					out.WriteString(nowShown(now[parent]) + "\n")
				}
			}
		}
		out.WriteString(sign + text + "\n")
	}
	walk = func(a, b span, section int) {
		for {
			next, oldNext := b.start, a.end
			for next < b.end && twin[next] < 0 {
				next = now[next].end
			}
			if next < b.end {
				oldNext = twin[next]
			}
			for _, l := range old[a.start:oldNext] {
				mark("-", oldShown(l), section)
			}
			for _, l := range now[b.start:next] {
				mark("+", nowShown(l), section)
			}
			if next == b.end {
				return
			}
			walk(old.under(oldNext), now.under(next), next)
			a.start, b.start = old[oldNext].end, now[next].end
		}
	}
	walk(span{0, len(old)}, span{0, len(now)}, -1)
	return out.String()
}

// shown returns what gives the masked text of a config's line.
func shown(config backup.Config) func(line) string {
	masked := strings.Split(config.Masked, "\n")
	return func(l line) string {
		if l.number > len(masked) {
			return ""
		}
		return masked[l.number-1]
	}
}
