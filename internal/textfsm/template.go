// Package textfsm turns a command's text into rows, by a TextFSM template.
//
// A template that Python's textfsm accepts gives the same rows here. This package
// also accepts stray spaces and blank lines where they can mean only one thing.
package textfsm

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/pyregexp"
	"goproxy/internal/suggest"
	"goproxy/value"
)

// MaxTemplate is how long a template or an index may be, in bytes.
const MaxTemplate = 1 << 20

// The states that have a meaning of their own.
const (
	stateStart = "Start"
	stateEnd   = "End" // stops, and records nothing more
	stateEOF   = "EOF" // stops; to declare it turns off the last, implicit record
)

var wordPattern = lazy.Regexp(`^[\pL\pN_]+$`)

// Template is a compiled template. It is safe for concurrent use.
type Template struct {
	file    string
	columns []column
	byName  map[string]int // the index of each column
	states  map[string][]rule
}

// column is what a Value line declares.
type column struct {
	name    string
	pattern *pyregexp.Regexp

	filldown, fillup, key, required, list bool
	// requiresLast is set if Required stands before List. Then the last match counts, and not the list.
	requiresLast bool
}

// Compile reads a template. file is what errors call it.
func Compile(file, text string) (*Template, error) {
	if err := checkSize(file, text); err != nil {
		return nil, err
	}
	r := reader{Template: &Template{file: file, byName: map[string]int{}, states: map[string][]rule{}}}
	for number, line := range lines(strings.TrimPrefix(text, "\ufeff")) {
		if err := r.read(number, line); err != nil {
			return nil, atLine(file, number, err)
		}
	}
	if _, ok := r.states[stateStart]; !ok {
		return nil, fmt.Errorf("%s: the template has no state Start", file)
	}
	for _, jump := range r.jumps {
		if _, ok := r.states[jump.next]; !ok && !isFinal(jump.next) {
			return nil, atLine(file, jump.line, fmt.Errorf("there is no state '%s'", jump.next))
		}
	}
	return r.Template, nil
}

// reader is a template half read.
type reader struct {
	*Template
	state    string // the one whose rules are being read, up to a blank line
	jumps    []rule
	expanded int // the bytes of all patterns, with their values written out
}

func (r *reader) read(number int, raw string) error {
	line := strings.TrimSpace(raw)
	switch first, rest := cutWord(line); {
	case line == "":
		r.state = ""
	case line[0] == '#':
	case first == "Value" && len(r.states) == 0:
		return r.addColumn(rest)
	case r.state == "":
		return r.addState(line)
	default:
		return r.addRule(number, line)
	}
	return nil
}

func (r *reader) addColumn(declaration string) error {
	var c column
	name, pattern := cutWord(declaration)
	if !strings.HasPrefix(pattern, "(") {
		options := name
		if name, pattern = cutWord(pattern); pattern != "" {
			if err := c.setOptions(options); err != nil {
				return err
			}
		}
	}
	if !strings.HasPrefix(pattern, "(") || !strings.HasSuffix(pattern, ")") {
		return errors.New("a value must read `Value [OPTION,...] NAME (PATTERN)`, with its pattern in parentheses")
	}
	if _, taken := r.byName[name]; taken {
		return fmt.Errorf("the value '%s' is declared twice", name)
	}
	var err error
	if c.pattern, err = pyregexp.Compile(pattern, 0); err != nil {
		return err
	}
	c.name, r.byName[name] = name, len(r.columns)
	r.columns = append(r.columns, c)
	return nil
}

func (c *column) setOptions(options string) error {
	names := []string{"Filldown", "Fillup", "Key", "Required", "List"}
	flags := []*bool{&c.filldown, &c.fillup, &c.key, &c.required, &c.list}
	for option := range strings.SplitSeq(options, ",") {
		i := slices.Index(names, option)
		if i < 0 {
			return fmt.Errorf("a value has no option '%s'%s", option, suggest.Question(option, names))
		}
		*flags[i] = true
		c.requiresLast = c.requiresLast || c.required && !c.list
	}
	return nil
}

func (r *reader) addState(name string) error {
	switch _, taken := r.states[name]; {
	case name[0] == '^':
		return errors.New("this rule is in no state; a blank line ends a state")
	case !wordPattern().MatchString(name):
		return errors.New("expected the name of a state, or a Value before the first state")
	case isLineAction(name) || isRecordAction(name):
		return fmt.Errorf("'%s' is an action, and cannot name a state", name)
	case taken:
		return fmt.Errorf("the state '%s' is declared twice", name)
	}
	r.state, r.states[name] = name, nil
	return nil
}

func (r *reader) addRule(number int, line string) error {
	if isFinal(r.state) {
		return fmt.Errorf("the state %s can have no rules", r.state)
	}
	added, err := r.compileRule(line)
	if err != nil {
		return err
	}
	if r.expanded += len(added.pattern.String()); r.expanded > 4*MaxTemplate {
		return &value.LimitError{Limit: "size in bytes of a template's rules with their values", Max: 4 * MaxTemplate}
	}
	added.line = number
	if added.next != "" {
		r.jumps = append(r.jumps, added)
	}
	r.states[r.state] = append(r.states[r.state], added)
	return nil
}

func isFinal(state string) bool { return state == stateEnd || state == stateEOF }

func checkSize(file, text string) error {
	if len(text) > MaxTemplate {
		return fmt.Errorf("%s: %w", file, &value.LimitError{Limit: "size in bytes of a TextFSM template or index", Max: MaxTemplate})
	}
	return nil
}

func atLine(file string, line int, err error) error {
	return fmt.Errorf("%s, line %d: %w", file, line, err)
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text, " \t")
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeft(text[end:], " \t")
}

// lines yields each line with its number, from 1.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
			if number++; !yield(number, strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}
