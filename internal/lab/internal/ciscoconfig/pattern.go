package ciscoconfig

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A pattern is the shape of a command, as a row of tokens:
//
//	show, in|out     a keyword, or one of several; it may be abbreviated
//	WORD             any word
//	NUMBER, 1-4094   a number, or one in a range
//	ADDRESS, PREFIX  an IP address, without and with a length
//	PORT, VLANS      an interface, and a list such as 1,10-20
//	TEXT, ...        the rest of the line: at least one word, or any number
//	[ tokens ]       an optional part
//	/                the end of the words that identify a line
type pattern []string

// expand returns the patterns without optional parts that text stands for.
func expand(text string) []pattern {
	before, rest, found := strings.Cut(text, "[")
	if !found {
		return []pattern{strings.Fields(text)}
	}
	optional, after, _ := strings.Cut(rest, "]")
	return append(expand(before+after), expand(before+optional+after)...)
}

// A match is how far some typed words fit a pattern.
type match struct {
	index    int      // of the pattern
	words    []string // spelt out
	keywords []string // for each typed word that fitted, the keyword that it stands for, if any
	keyed    int      // how many words identify the line, or -1 if the typed words end before that is known
	whole    bool
}

func (p pattern) match(typed []string, ports PortTypes) match {
	m := match{keyed: -1}
	for _, token := range p {
		rest := typed[len(m.keywords):]
		switch {
		case token == "/":
			m.keyed = len(m.words)
			continue
		case token == "...", token == "TEXT" && len(rest) > 0:
			m.words = append(m.words, rest...)
			m.keywords = append(m.keywords, make([]string, len(rest))...)
			continue
		case len(rest) == 0:
			return m
		case token == "PORT":
			name, used := ports.read(rest)
			if used == 0 {
				return m
			}
			m.words, m.keywords = append(m.words, name), append(m.keywords, make([]string, used)...)
			continue
		}
		word, keyword := readWord(token, rest[0])
		if word == "" {
			return m
		}
		m.words, m.keywords = append(m.words, word), append(m.keywords, keyword)
	}
	m.whole = len(m.keywords) == len(typed)
	return m
}

// readWord returns word as the switch prints it, or "" if it does not fit token.
func readWord(token, word string) (printed, keyword string) {
	switch token {
	case "WORD":
		return word, ""
	case "NUMBER":
		return readWord("0-4294967295", word)
	case "ADDRESS":
		if address, err := netip.ParseAddr(word); err == nil {
			printed = address.String()
		}
		return printed, ""
	case "PREFIX":
		if prefix, err := netip.ParsePrefix(word); err == nil {
			printed = prefix.String()
		}
		return printed, ""
	case "VLANS":
		return FormatVLANs(ParseVLANs(word)), ""
	}
	if low, high, ok := parseRange(token); ok {
		if n, err := strconv.ParseUint(word, 10, 32); err == nil && low <= n && n <= high {
			printed = strconv.FormatUint(n, 10)
		}
		return printed, ""
	}
	var longer []string
	for choice := range strings.SplitSeq(token, "|") {
		if strings.EqualFold(choice, word) {
			return choice, choice
		} else if Abbreviates(word, choice) {
			longer = append(longer, choice)
		}
	}
	if len(longer) != 1 {
		return "", ""
	}
	return longer[0], longer[0]
}

// Abbreviates reports whether long starts with short, in any case.
func Abbreviates(short, long string) bool {
	return len(short) <= len(long) && strings.EqualFold(short, long[:len(short)])
}

func parseRange(text string) (low, high uint64, ok bool) {
	from, to, found := strings.Cut(text, "-")
	if !found || text[0] > '9' {
		return 0, 0, false
	}
	low, errLow := strconv.ParseUint(from, 10, 32)
	high, errHigh := strconv.ParseUint(to, 10, 32)
	return low, high, errLow == nil && errHigh == nil
}

// The ways in which a command fits no pattern, beside an *InvalidError.
var (
	ErrIncomplete = errors.New("incomplete command")
	ErrAmbiguous  = errors.New("ambiguous command")
)

// An InvalidError blames one word of a command.
type InvalidError struct {
	Word int // counts from 0
}

func (e *InvalidError) Error() string { return "invalid input at word " + strconv.Itoa(e.Word+1) }

// A Table finds which of many patterns a command fits. The first that does wins.
type Table struct {
	ports    PortTypes
	patterns []pattern
	owners   []int // for each pattern, the number of the Add that made it
	added    int
}

// NewTable returns an empty table.
func NewTable(ports PortTypes) *Table { return &Table{ports: ports} }

// Add appends a pattern, which takes the next number, from 0.
func (t *Table) Add(text string) {
	for _, p := range expand(text) {
		t.patterns, t.owners = append(t.patterns, p), append(t.owners, t.added)
	}
	t.added++
}

// Find returns the number of the pattern that typed fits, and the words spelt out.
func (t *Table) Find(typed []string) (int, []string, error) {
	m, err := t.find(typed, func(m match) bool { return m.whole })
	return m.index, m.words, err
}

func (t *Table) find(typed []string, suffices func(match) bool) (match, error) {
	var matches []match
	for i, p := range t.patterns {
		if m := p.match(typed, t.ports); len(m.keywords) > 0 {
			m.index = t.owners[i]
			matches = append(matches, m)
		}
	}
	for i, word := range typed {
		matches = slices.DeleteFunc(matches, func(m match) bool { return len(m.keywords) <= i })
		meanings := map[string]bool{}
		for _, m := range matches {
			meanings[strings.ToLower(m.keywords[i])] = true
		}
		switch {
		case len(matches) == 0:
			return match{}, &InvalidError{i}
		case meanings[strings.ToLower(word)]:
			matches = slices.DeleteFunc(matches, func(m match) bool { return len(m.keywords[i]) > len(word) })
		case len(meanings) > 1 && !meanings[""]:
			return match{}, ErrAmbiguous
		}
	}
	if i := slices.IndexFunc(matches, suffices); i >= 0 {
		return matches[i], nil
	}
	return match{}, ErrIncomplete
}
