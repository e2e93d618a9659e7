package owned

import (
	"slices"
	"strings"

	"goproxy/netconfig/conftree"
)

// Between braces, a statement with several values is one line, such as "members [ a b ]". With one value it has no brackets.

// cutValues parts a line into the words before its values, and those. Without brackets, the last word counts as the value.
func cutValues(line string) (head string, values []string, inBrackets bool) {
	head, list, inBrackets := strings.Cut(line, " [ ")
	if !inBrackets {
		at := max(strings.LastIndexByte(line, ' '), 0)
		head, list = line[:at], line[at:]
	}
	return head, strings.Fields(strings.TrimSuffix(list, " ]")), inBrackets
}

// pairValues gives the finding of a stale line the intent's line with other values for the same statement,
// so that the values that stay are never taken away with it.
func (l *level) pairValues(f *Finding, stale *conftree.Section) {
	if l.byHead == nil {
		l.byHead = map[string]*conftree.Section{}
		for line := range l.want.All() {
			head, _, _ := cutValues(line.Line)
			l.byHead[head] = line
		}
	}
	head, have, haveSeveral := cutValues(stale.Line)
	wanted := l.byHead[head]
	if wanted == nil || l.paired[wanted] {
		return
	}
	if _, want, wantSeveral := cutValues(wanted.Line); haveSeveral || wantSeveral {
		l.pair(wanted)
		f.Missing, l.Remains[f.Pattern] = append(f.Missing, wanted), true
		slices.Sort(have)
		if !slices.ContainsFunc(want, func(value string) bool { _, has := slices.BinarySearch(have, value); return !has }) {
			f.shortened = append(f.shortened, wanted)
		}
	}
}

// Adds reports whether a missing line has more than some values of a stale one.
func (f *Finding) Adds(missing *conftree.Section) bool { return !slices.Contains(f.shortened, missing) }
