package redact

import (
	"iter"
	"slices"
)

// stringSet finds any number of strings in one pass over a text. The zero value is empty.
type stringSet struct {
	secrets map[string][]Span // within each string
	lengths *[256][]int       // of the strings, by their first byte
}

func (s *stringSet) add(text string, secrets []Span) {
	if s.secrets == nil {
		s.secrets, s.lengths = map[string][]Span{}, new([256][]int)
	}
	s.secrets[text] = secrets
	if lengths := &s.lengths[text[0]]; !slices.Contains(*lengths, len(text)) {
		*lengths = append(*lengths, len(text))
	}
}

// findIn yields each place where a text has one of the strings, with that string's secrets.
func (s *stringSet) findIn(text string) iter.Seq2[Span, []Span] {
	return func(yield func(Span, []Span) bool) {
		if s.secrets == nil {
			return
		}
		for start := range len(text) {
			for _, length := range s.lengths[text[start]] {
				if start+length > len(text) {
					continue
				}
				if secrets, ok := s.secrets[text[start:start+length]]; ok && !yield(Span{Start: start, End: start + length}, secrets) {
					return
				}
			}
		}
	}
}
