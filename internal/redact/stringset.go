package redact

import (
	"iter"
	"slices"
)

// headLength is how many bytes of a string's start the set looks up at each place in a text.
const headLength = 4

// stringSet finds any number of strings in one pass over a text. The zero value is empty.
type stringSet struct {
	secrets map[string][]Span // within each string
	lengths map[string][]int  // of the strings, by their head; of shorter ones, by their first byte
	heads   *bitSet           // spares most places the look-up
	firsts  *bitSet           // the same for the shorter ones
}

type bitSet [64]uint64

func (b *bitSet) set(i uint32)      { b[i/64%64] |= 1 << (i % 64) }
func (b *bitSet) has(i uint32) bool { return b[i/64%64]&(1<<(i%64)) != 0 }

func hashOfHead(text string) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 20
}

func (s *stringSet) has(text string) bool {
	_, ok := s.secrets[text]
	return ok
}

// add puts a text, which is not empty, in the set.
func (s *stringSet) add(text string, secrets []Span) {
	if s.secrets == nil {
		*s = stringSet{map[string][]Span{}, map[string][]int{}, new(bitSet), new(bitSet)}
	}
	s.secrets[text] = secrets
	head := text[:1]
	if len(text) >= headLength {
		head = text[:headLength]
		s.heads.set(hashOfHead(head))
	} else {
		s.firsts.set(uint32(text[0]))
	}
	if lengths := s.lengths[head]; !slices.Contains(lengths, len(text)) {
		s.lengths[head] = append(lengths, len(text))
	}
}

// findIn yields each place where a text has one of the strings, with that string's secrets.
func (s *stringSet) findIn(text string) iter.Seq2[Span, []Span] {
	return func(yield func(Span, []Span) bool) {
		if s.secrets == nil {
			return
		}
		for start := range len(text) {
			rest := text[start:]
			if s.firsts.has(uint32(rest[0])) && !s.yieldAt(text, start, 1, yield) ||
				len(rest) >= headLength && s.heads.has(hashOfHead(rest)) && !s.yieldAt(text, start, headLength, yield) {
				return
			}
		}
	}
}

func (s *stringSet) yieldAt(text string, start, head int, yield func(Span, []Span) bool) bool {
	for _, length := range s.lengths[text[start:start+head]] {
		if start+length > len(text) {
			continue
		}
		if secrets, ok := s.secrets[text[start:start+length]]; ok && !yield(Span{Start: start, End: start + length}, secrets) {
			return false
		}
	}
	return true
}
