package parse

import (
	"cmp"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// FindSecrets finds the secrets in a line of config. Those are the words that a platform's secretAt gives on account
// of word i, or -1, and what [WithUnlisted] adds. In a line that isHarmless, only a secret's shape counts.
func FindSecrets(line string, isHarmless func(conftree.Words) bool, secretAt func(w conftree.Words, i int) (first, last int)) (secrets []drivers.Span) {
	const usual = 16 // so many stay off the heap
	spans, end := make([]drivers.Span, 0, usual), 0
	for field := range strings.FieldsSeq(line) {
		start := end + strings.Index(line[end:], field)
		end = start + len(field)
		spans = append(spans, drivers.Span{Start: start, End: end})
	}
	w := conftree.Keywords(line)
	if isHarmless(w) {
		return byShape(line, spans, nil)
	}
	for i := 0; i < len(w); i++ {
		if first, last := secretAt(w, i); first >= 0 && first < len(w) && !isName(line, spans, i) {
			secrets = append(secrets, drivers.Span{Start: spans[first].Start, End: spans[last].End})
			if first > i+1 { // the platform knows the ids and types here
				clear(spans[i+1 : last+1])
			}
			i = last
		}
	}
	return WithUnlisted(secrets, line, w, spans)
}

// WithUnlisted returns the secrets that a platform's list has found in a line, and those that
// keywords and shapes give away on any platform, in order. w is the line's words in lower case,
// and spans is where they are. A word with an empty span is no secret.
func WithUnlisted(listed []drivers.Span, line string, w conftree.Words, spans []drivers.Span) []drivers.Span {
	secrets := byShape(line, spans, byKeyword(line, w, spans, listed))
	slices.SortFunc(secrets, func(a, b drivers.Span) int { return cmp.Compare(a.Start, b.Start) })
	joined := secrets[:0]
	for _, secret := range secrets {
		if last := len(joined) - 1; last >= 0 && secret.Start < joined[last].End {
			joined[last].End = max(joined[last].End, secret.End)
		} else {
			joined = append(joined, secret)
		}
	}
	return joined
}
