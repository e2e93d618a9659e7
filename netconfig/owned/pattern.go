// Package owned compares the part of a config that states own with what they render,
// and cuts the stale lines from it. It contacts no device.
package owned

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"goproxy/netconfig/conftree"
)

// Pattern names lines by their leading words. In it, * is any word, a word that
// ends in * is any that starts so, and > goes into the section of the line so far.
type Pattern struct {
	text  string
	words []word
}

type word struct {
	text string
	// choices, if set, stands in for text, which was a range.
	choices map[string]bool
	// opens is set after a >.
	opens bool
}

func (p Pattern) String() string { return p.text }

// StartsLike reports whether two patterns have the same first keyword, which either may abbreviate.
func (p Pattern) StartsLike(other Pattern) bool {
	return strings.HasPrefix(p.words[0].text, other.words[0].text) || strings.HasPrefix(other.words[0].text, p.words[0].text)
}

// Parse reads a pattern.
func Parse(text string) (Pattern, error) {
	p, err := parse(text)
	if err != nil {
		return Pattern{}, fmt.Errorf("the pattern %q %w", text, err)
	}
	return p, nil
}

func parse(text string) (p Pattern, _ error) {
	if text = strings.TrimSpace(text); strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) }) {
		return p, errors.New("has a line break or an invisible character in it; give a list, with one pattern in each item")
	}
	var parts []string
	for part := range strings.SplitSeq(text, ">") {
		fields := strings.Fields(part)
		if len(fields) == 0 && text == "" {
			return p, errors.New("is empty")
		} else if len(fields) == 0 {
			return p, errors.New("needs words on both sides of each >")
		}
		for i, field := range fields {
			if err := checkWord(field); err != nil {
				return p, err
			}
			p.words = append(p.words, word{text: field, opens: i == 0 && len(p.words) > 0})
		}
		parts = append(parts, strings.Join(fields, " "))
	}
	first := &p.words[0]
	if keyword, isOpen := strings.CutSuffix(first.text, "*"); isOpen && keyword != "" {
		return p, fmt.Errorf("must start with a whole keyword; did you mean '%s *'?", strings.TrimSuffix(keyword, "."))
	} else if isOpen {
		return p, errors.New("must start with a keyword; to own the whole config, use replace: True")
	}
	first.text, p.text = strings.ToLower(first.text), strings.Join(parts, " > ")
	return p, nil
}

func checkWord(text string) error {
	switch {
	case strings.ContainsAny(text, "‐‑–—−“”‘’＊＞›"):
		return fmt.Errorf("has a typographic dash, quote or sign in %q, which would match nothing; type it again in ASCII", text)
	case strings.HasSuffix(text, ","):
		return errors.New("has a comma after a word; give a list, with one pattern in each item")
	case text == ".*", text[0] == '^', strings.HasSuffix(text, "$"), strings.ContainsAny(text, `\|?[]()`):
		return fmt.Errorf("is no regular expression, so %q would match nothing; * stands for one word", text)
	case strings.ContainsAny(text, `{};"'`):
		return fmt.Errorf("has %q in it; give only the words of a line, without quotes, braces or semicolons", text)
	case strings.Contains(strings.TrimSuffix(text, "*"), "*"):
		return fmt.Errorf("has %q in it, but a * may only be a whole word or the end of one", text)
	}
	return nil
}

func (w word) fits(printed string) bool {
	if w.choices != nil {
		return w.choices[printed]
	}
	if start, isOpen := strings.CutSuffix(w.text, "*"); isOpen {
		return strings.HasPrefix(printed, start)
	}
	return printed == w.text
}

// spelt returns the pattern with its top-level line as a device prints that: Et1 in full, and a range as its members.
func (p Pattern) spelt(top *conftree.Section) Pattern {
	end := slices.IndexFunc(p.words, func(w word) bool { return w.opens })
	if end < 0 {
		end = len(p.words)
	}
	typed := make([]string, end)
	for i, w := range p.words[:end] {
		typed[i] = w.text
	}
	const sample = "1" // Et* is spelt as Et1 is
	line, isOpen := strings.CutSuffix(strings.Join(typed, " "), "*")
	if isOpen {
		line += sample
	}
	members := top.Spell(line)
	printed := strings.Fields(members[0])
	if members[0] == line || len(printed) > end || isOpen && (len(members) > 1 || !strings.HasSuffix(members[0], sample)) {
		return p
	}
	words := make([]word, len(printed))
	for i, text := range printed {
		words[i].text = text
	}
	switch last := &words[len(words)-1]; {
	case isOpen:
		last.text = strings.TrimSuffix(last.text, sample) + "*"
	case len(members) > 1:
		last.choices = map[string]bool{}
		for _, member := range members {
			last.choices[member[strings.LastIndexByte(member, ' ')+1:]] = true
		}
	}
	return Pattern{text: p.text, words: append(words, p.words[end:]...)}
}
