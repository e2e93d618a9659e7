package owned

import (
	"net/netip"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
)

// Merge is a config before and after a merge, and what an estimate has made of that merge.
type Merge struct{ Before, After, Expected *conftree.Section }

// Respelt looks for a line that some edits drop, and that may only be how the device prints a line
// of the merge. Such a line was expected, and neither it nor any other of its kind has turned up.
func (m Merge) Respelt(edits []Edit) (printed, typed string, found bool) {
	dropped := map[*conftree.Section]map[string]string{} // by their kinds
	var sections []Edit
	for _, e := range edits {
		now := e.find(m.After)
		for _, line := range e.drop {
			if e.rewrites || !now.Prints(line) {
				continue
			}
			if dropped[now] == nil {
				dropped[now], sections = map[string]string{}, append(sections, e)
			}
			dropped[now][kindOf(line)] = line
		}
	}
	for _, e := range sections {
		old, now, expected, unexpected := e.find(m.Before), e.find(m.After), e.find(m.Expected), map[string]int{}
		for line := range now.All() {
			if !old.Prints(line.Line) && !expected.Prints(line.Line) {
				unexpected[kindOf(line.Line)]++
			}
		}
		for line := range expected.All() {
			if kind := kindOf(line.Line); dropped[now][kind] != "" && !now.Prints(line.Line) && !old.Prints(line.Line) {
				if unexpected[kind]--; unexpected[kind] < 0 {
					return join(now, dropped[now][kind]), line.Line, true
				}
			}
		}
	}
	return "", "", false
}

// kindOf returns a line's first keyword, or its first two if many unlike commands start so.
func kindOf(line string) string {
	w := conftree.Keywords(line)
	if w.Like("ip|ipv6|no|switchport|spanning-tree *") {
		return w[0] + " " + w[1]
	}
	return w.At(0)
}

// InOtherWords looks for a stale line that the intent seems to have with its first keywords cut short, or an IPv6 address
// written otherwise. It is for an intent that no device has spelt. What the running config prints is taken as it is.
func InOtherWords(findings []*Finding, running, intent *conftree.Section) (printed, typed string, found bool) {
	unprinted := map[*conftree.Section]map[string][]string{} // by their initials
	for _, f := range findings {
		if len(f.Stale) > 0 && unprinted[f.section] == nil {
			lines, now := map[string][]string{}, f.SectionIn(running)
			for line := range f.SectionIn(intent).All() {
				if key := initials(line.Line); !now.Prints(line.Line) {
					lines[key] = append(lines[key], line.Line)
				}
			}
			unprinted[f.section] = lines
		}
		for _, stale := range f.Stale {
			for _, line := range unprinted[f.section][initials(stale.Line)] {
				if abbreviates(line, stale.Line) || line != stale.Line && withPlainAddresses(line) == withPlainAddresses(stale.Line) {
					return join(f.section, stale.Line), line, true
				}
			}
		}
	}
	return "", "", false
}

// initials is the same for a line and its abbreviations. A word with a digit is a value, and stays whole.
func initials(line string) string {
	w := conftree.Keywords(withPlainAddresses(line))
	for i, word := range w {
		if !strings.ContainsFunc(word, unicode.IsDigit) {
			w[i] = word[:1]
		}
	}
	return strings.Join(w, " ")
}

// withPlainAddresses writes each address of a line in its shortest form.
func withPlainAddresses(line string) string {
	words := strings.Split(line, " ")
	for i, word := range words {
		text, _, _ := strings.Cut(word, "/")
		if address, err := netip.ParseAddr(text); err == nil {
			words[i] = address.String() + word[len(text):]
		}
	}
	return strings.Join(words, " ")
}

// abbreviates takes two lines with the same initials. A word that is surely a keyword must be cut short, as a name may just start like another.
func abbreviates(typed, printed string) bool {
	short, full := conftree.Keywords(withPlainAddresses(typed)), conftree.Keywords(withPlainAddresses(printed))
	for i := range short {
		if !strings.HasPrefix(full[i], short[i]) {
			return false
		}
	}
	short, full = short.Affirmed(), full.Affirmed()
	return short.At(0) != full.At(0) ||
		full.Like("ip|ipv6|switchport|spanning-tree|ntp|snmp-server|logging|aaa|tacacs-server|radius-server *") && short.At(1) != full.At(1)
}

// Has returns a test of whether a config has a line of another, with all under it. Sequence numbers do not count.
func Has(syntax drivers.Splicer, top *conftree.Section) func(*conftree.Section) bool {
	name := func(line *conftree.Section) string {
		if e, ok := syntax.Entry(line); ok {
			return join(line.Parent, e.Text)
		}
		return join(line.Parent, line.Line) + line.Body()
	}
	lines := map[string]bool{}
	for _, line := range top.Walk() {
		lines[name(line)] = true
	}
	return func(section *conftree.Section) bool {
		for _, line := range append(section.Walk(), section) {
			if !lines[name(line)] {
				return false
			}
		}
		return true
	}
}

// Lost names a line that a device has not taken from an edit of a config: sent is that edit, and taken what the device makes of it.
func Lost(config, sent, taken *conftree.Section) string {
	for line := range sent.All() {
		original, twin := config.Child(line.Line), taken.Child(line.Line)
		// A section that the edit has emptied may go.
		if line.IsEmpty() && twin == nil && original.IsEmpty() {
			return join(sent, line.Line)
		}
		if lost := Lost(original, line, twin); lost != "" {
			return lost
		}
	}
	return ""
}

// Clashing returns the entries of a config whose numbers the intent gives to others.
func Clashing(syntax drivers.Splicer, config, intent *conftree.Section) (lines []*conftree.Section) {
	type place struct {
		list   string
		number int
	}
	wanted := map[place]map[string]bool{} // a remark may share its rule's number
	for line := range intent.All() {
		if e, _ := syntax.Entry(line); e.Number > 0 {
			if wanted[place{e.List, e.Number}] == nil {
				wanted[place{e.List, e.Number}] = map[string]bool{}
			}
			wanted[place{e.List, e.Number}][e.Text] = true
		} else if twin := config.Child(line.Line); twin != nil && !line.IsEmpty() {
			lines = append(lines, Clashing(syntax, twin, line)...)
		}
	}
	if len(wanted) == 0 {
		return lines
	}
	for line := range config.All() {
		if e, _ := syntax.Entry(line); wanted[place{e.List, e.Number}] != nil && !wanted[place{e.List, e.Number}][e.Text] {
			lines = append(lines, line)
		}
	}
	return lines
}
