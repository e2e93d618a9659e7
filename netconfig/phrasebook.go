package netconfig

import (
	"iter"
	"slices"

	"goproxy/drivers"
)

// phrasebook finds any number of phrases in one pass over a text. The zero value is empty.
type phrasebook struct {
	secrets map[string][]drivers.Span // within each phrase
	lengths *[256][]int               // of the phrases, by their first byte
}

func (b *phrasebook) add(phrase string, secrets []drivers.Span) {
	if b.secrets == nil {
		b.secrets, b.lengths = map[string][]drivers.Span{}, new([256][]int)
	}
	b.secrets[phrase] = secrets
	if lengths := &b.lengths[phrase[0]]; !slices.Contains(*lengths, len(phrase)) {
		*lengths = append(*lengths, len(phrase))
	}
}

// findIn yields each place where a text has a phrase, with that phrase's secrets.
func (b *phrasebook) findIn(text string) iter.Seq2[drivers.Span, []drivers.Span] {
	return func(yield func(drivers.Span, []drivers.Span) bool) {
		if b.secrets == nil {
			return
		}
		for start := range len(text) {
			for _, length := range b.lengths[text[start]] {
				if start+length > len(text) {
					continue
				}
				if secrets, ok := b.secrets[text[start:start+length]]; ok && !yield(drivers.Span{Start: start, End: start + length}, secrets) {
					return
				}
			}
		}
	}
}
