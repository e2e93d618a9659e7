package conftree

import (
	"strconv"
	"strings"
)

// Braces is offered by a [Layout] whose sections are enclosed, and whose lines are
// parts of one statement from the top down, as on Junos.
type Braces interface {
	// Enclose prints a line around inner, which has the printed lines under it or is empty.
	Enclose(indent, line, body, inner string) string
}

// HasBraces reports whether the section's config has a layout with [Braces].
func (s *Section) HasBraces() bool {
	_, ok := s.config.syntax.(Braces)
	return ok
}

// block is a printed top-level line with all that is under it. It may name several sections, and several blocks one.
type block struct {
	sections     []*Section
	text         string
	start, inner int // where it and the lines under it begin in the config
}

// Splice is a set of cuts into a printed config. All else stays as the device has
// printed it, since some devices work out a replace by comparing text.
type Splice struct {
	config  *Config
	instead map[*Section][]*Section
	added   map[*Section][]*Section
	touched map[*Section]bool // the top-level lines that are swapped, or have such a line under them
}

// Splice starts on a config that is as [Parse] returned it.
func (c *Config) Splice() *Splice {
	return &Splice{config: c, instead: map[*Section][]*Section{}, added: map[*Section][]*Section{}, touched: map[*Section]bool{}}
}

// Swap takes a line away, and puts others in its place. Those may be from another config, or be swapped themselves.
func (s *Splice) Swap(line *Section, others ...*Section) {
	s.instead[line] = append(s.instead[line], others...)
	s.touched[line.Path()[0]] = true
}

// Append puts lines at the end of a section.
func (s *Splice) Append(section *Section, lines ...*Section) {
	if s.added[section] = append(s.added[section], lines...); section.Parent != nil {
		s.touched[section.Path()[0]] = true
	}
}

// String returns the whole config.
func (s *Splice) String() string {
	var text strings.Builder
	if s.config.Top.HasBraces() {
		s.printUnder(&text, s.config.Top, "")
		return text.String()
	}
	last := map[*Section]int{}
	for i, b := range s.config.blocks {
		for _, section := range b.sections {
			last[section] = i
		}
	}
	for i, b := range s.config.blocks {
		var rest, anew []*Section
		inner := b.text[b.inner-b.start:]
		for _, section := range b.sections {
			_, isGone := s.instead[section]
			// NX-OS lists every VLAN, and then prints those that have settings.
			if !s.touched[section] || !isGone && inner == "" && len(b.sections) > 1 {
				rest = append(rest, section)
			}
			if s.touched[section] && last[section] == i {
				anew = append(anew, section)
			}
		}
		if len(rest) == len(b.sections) {
			text.WriteString(wholeLines(b.text))
		} else {
			for _, line := range asRange(rest) {
				text.WriteString(wholeLines(line + "\n" + inner))
			}
		}
		for _, section := range anew {
			s.printInPlace(&text, section, "")
		}
	}
	for _, line := range s.added[s.config.Top] {
		s.print(&text, line, "")
	}
	return text.String()
}

func wholeLines(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

// asRange returns one line for what is left of a range of VLANs, and else a line for each section.
func asRange(sections []*Section) (lines []string) {
	var list []string
	for i, previous := 0, -1; i < len(sections); i++ {
		word := strings.TrimPrefix(sections[i].Line, "vlan ")
		switch number, err := strconv.Atoi(word); {
		case err != nil:
			lines = append(lines, sections[i].Line)
		case number == previous+1 && len(list) > 0:
			from, _, _ := strings.Cut(list[len(list)-1], "-")
			list[len(list)-1], previous = from+"-"+word, number
		default:
			list, previous = append(list, word), number
		}
	}
	if len(list) > 0 {
		lines = append(lines, "vlan "+strings.Join(list, ","))
	}
	return lines
}

func (s *Splice) printUnder(text *strings.Builder, section *Section, indent string) {
	for line := range section.All() {
		s.printInPlace(text, line, indent)
	}
	for _, line := range s.added[section] {
		s.print(text, line, indent)
	}
}

func (s *Splice) printInPlace(text *strings.Builder, line *Section, indent string) {
	others, isSwapped := s.instead[line]
	if !isSwapped {
		s.print(text, line, indent)
	}
	for _, other := range others {
		s.print(text, other, indent)
	}
}

func (s *Splice) print(text *strings.Builder, line *Section, indent string) {
	layout := s.config.syntax
	if braces, ok := layout.(Braces); ok {
		var inner strings.Builder
		s.printUnder(&inner, line, indent+layout.Indentation())
		text.WriteString(braces.Enclose(indent, line.Line, line.body, inner.String()))
		return
	}
	if line.printed == "" {
		text.WriteString(indent + layout.Join(line.Line, line.body) + "\n")
	} else {
		text.WriteString(indent + wholeLines(strings.TrimLeft(line.printed, " \t")))
	}
	s.printUnder(text, line, indent+layout.Indentation())
}
