package ciscoconfig

import (
	"errors"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/internal/syntax"
)

// A pattern is the shape of a command, as a row of tokens:
//
//	show, in|out     a keyword, or one of several; it may be abbreviated
//	WORD             any word
//	NUMBER, 1-4094   a number, or one in a range
//	ADDRESS, PREFIX  an IP address, without and with a length
//	PORT, VLANS      an interface, and a list such as 1,10-20
//	PORT=nve         an interface of one type
//	PORTS            the rest of the line, as a list such as e1/1-4, e1/7
//	TEXT, ...        the rest of the line: at least one word, or any number
//	[ tokens ]       an optional part
//	/                the end of the words that identify a line
type pattern []string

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
		case token == "PORTS":
			list := ports.readList(rest)
			if list == "" {
				return m
			}
			m.words, m.keywords = append(m.words, list), append(m.keywords, make([]string, len(rest))...)
			continue
		case token == "PORT", strings.HasPrefix(token, "PORT="):
			name, used := ports.read(rest)
			if _, kind, _ := strings.Cut(token, "="); used == 0 || !strings.HasPrefix(name, kind) {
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
		return readNumber(word, 0, math.MaxUint32), ""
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
		return syntax.FormatVLANs(syntax.ParseVLANs(word)), ""
	}
	if token[0] <= '9' && strings.Contains(token, "-") {
		if low, high, ok := syntax.ParseRange(token, 32); ok {
			return readNumber(word, low, high), ""
		}
	}
	var longer []string
	for choice := range strings.SplitSeq(token, "|") {
		if strings.EqualFold(choice, word) {
			return choice, choice
		} else if syntax.Abbreviates(word, choice) {
			longer = append(longer, choice)
		}
	}
	if len(longer) != 1 {
		return "", ""
	}
	return longer[0], longer[0]
}

func readNumber(word string, low, high uint64) string {
	if n, err := strconv.ParseUint(word, 10, 32); err == nil && low <= n && n <= high {
		return strconv.FormatUint(n, 10)
	}
	return ""
}

// The ways in which a command fits no pattern, beside an *InvalidError.
var (
	ErrIncomplete = errors.New("incomplete command")
	ErrAmbiguous  = errors.New("ambiguous command")
)

// An InvalidError blames one word of a command.
type InvalidError struct {
	Word int // counts from 0
	// Unknown is set if only the simulator's grammar is to blame, as far as it can tell.
	Unknown bool
}

func (e *InvalidError) Error() string { return "invalid input at word " + strconv.Itoa(e.Word+1) }

// Unknown follows the switch's own error, since a real switch knows more than the grammar does.
const Unknown = " (the simulator does not know this command)"

// IsUnknown reports whether a refusal is of a command that a real switch may accept.
func IsUnknown(err error) bool {
	invalid, ok := errors.AsType[*InvalidError](err)
	return ok && invalid.Unknown || errors.Is(err, ErrIncomplete)
}

// Note returns what follows the switch's own words for a refusal: [Unknown], or nothing.
func Note(err error) string {
	if IsUnknown(err) {
		return Unknown
	}
	return ""
}

// A Table finds the value of the pattern that a command fits. The first that does wins.
type Table[T any] struct {
	Ports    PortTypes
	patterns []pattern
	values   []T // one for each pattern
}

// Add appends a pattern.
func (t *Table[T]) Add(text string, value T) {
	for _, form := range syntax.Expand(text) {
		t.patterns, t.values = append(t.patterns, strings.Fields(form)), append(t.values, value)
	}
}

// Find returns the value of the pattern that typed fits, and the words spelt out. After an error, neither is of use.
func (t *Table[T]) Find(typed []string) (T, []string, error) {
	m, err := t.find(typed, func(m match) bool { return m.whole })
	return t.values[m.index], m.words, err
}

func (t *Table[T]) find(typed []string, suffices func(match) bool) (match, error) {
	var matches []match
	for i, p := range t.patterns {
		if m := p.match(typed, t.Ports); len(m.keywords) > 0 {
			m.index = i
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
			return match{}, &InvalidError{Word: i, Unknown: true}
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
