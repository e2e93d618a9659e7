package parse

import (
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// FindSecrets finds the secrets in a line of config: passwords in URLs, and the words that secretAt
// gives on account of word i, or -1. It finds none in a line that isHarmless.
func FindSecrets(line string, isHarmless func(conftree.Words) bool, secretAt func(w conftree.Words, i int) (first, last int)) (secrets []drivers.Span) {
	w := conftree.Keywords(line)
	if isHarmless(w) {
		return nil
	}
	const usual = 16 // so many stay off the heap
	spans, end := make([]drivers.Span, 0, usual), 0
	for field := range strings.FieldsSeq(line) {
		start := end + strings.Index(line[end:], field)
		end = start + len(field)
		spans = append(spans, drivers.Span{Start: start, End: end})
	}
	for i := 0; i < len(w); i++ {
		if password, ok := passwordInURL(line, spans[i]); ok {
			secrets = append(secrets, password)
		} else if first, last := secretAt(w, i); first >= 0 && first < len(w) {
			secrets, i = append(secrets, drivers.Span{Start: spans[first].Start, End: spans[last].End}), last
		}
	}
	return secrets
}

// passwordInURL finds the password of scheme://user:password@host in a word.
func passwordInURL(line string, word drivers.Span) (drivers.Span, bool) {
	scheme, rest, _ := strings.Cut(line[word.Start:word.End], "://")
	colon, at := strings.Index(rest, ":"), strings.LastIndex(rest, "@")
	start := word.Start + len(scheme) + len("://")
	return drivers.Span{Start: start + colon + 1, End: start + at}, colon >= 0 && at > colon+1
}
