package match

import (
	"cmp"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

// Gaps are the parts of a [Subject] that may not be as it gives them.
type Gaps struct {
	// Grain reports whether the grain of that name is in doubt. "*" asks about any.
	Grain  func(name string) bool
	Pillar bool
}

// MatchDespite tries a compound expression on a subject that is known only in
// part. The answer is sure if it holds whatever fills the gaps.
func (s Subject) MatchDespite(gaps Gaps, expression string) (matched, sure bool, err error) {
	defer value.Recover(&err)
	bound := func(hopeful bool) (bool, error) {
		return s.evaluate(wordsOf(Compound, expression), func(t term, negated bool) (bool, error) {
			matched, err := s.MatchDelimited(t.kind, t.pattern, t.delimiter)
			if gaps.hide(t) {
				matched = hopeful != negated
			}
			return matched, err
		})
	}
	atLeast, lowErr := bound(false)
	atMost, highErr := bound(true)
	err = cmp.Or(lowErr, highErr)
	return atLeast, err == nil && atLeast == atMost, err
}

func (g Gaps) hide(t term) bool {
	switch t.kind {
	case Grain, GrainPCRE:
		name, _, _ := strings.Cut(t.pattern, cmp.Or(t.delimiter, data.Delimiter))
		return g.Grain(name)
	case IPCIDR:
		return g.Grain("ipv4") || g.Grain("ipv6")
	case Pillar, PillarPCRE:
		return g.Pillar
	}
	return false
}
