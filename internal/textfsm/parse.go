package textfsm

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"goproxy/internal/pyregexp"
	"goproxy/value"
)

// TimeLimit bounds the parsing of one text.
const TimeLimit = time.Minute

// Parse returns the rows that the template finds in a text.
func (t *Template) Parse(ctx context.Context, text string) (*Table, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeLimit, &value.LimitError{Limit: "time in seconds for a TextFSM template", Max: int(TimeLimit.Seconds())})
	defer cancel()
	m := machine{Template: t, state: stateStart, slots: make([]slot, len(t.columns)), table: t.emptyTable()}
	for number, line := range lines(strings.Map(plainBreak, strings.ReplaceAll(text, "\r\n", "\n"))) {
		if err := m.feed(ctx, number, line); err != nil {
			return nil, err
		}
		if isFinal(m.state) {
			break
		}
	}
	if _, declared := t.states[stateEOF]; !declared && m.state != stateEnd {
		if err := m.record(); err != nil {
			return nil, fmt.Errorf("%s: %w", t.file, err)
		}
	}
	return m.table, nil
}

// plainBreak gives a newline for whatever ends a line in Python.
func plainBreak(r rune) rune {
	if value.IsLineBreak(r) {
		return '\n'
	}
	return r
}

// machine is a template at work on one text.
type machine struct {
	*Template
	state string
	slots []slot // by column
	table *Table
	cells int // in the table, with the items of its lists
}

// slot is what a column has matched for the next row.
type slot struct {
	last  any   // a string, or nil if the group took no part
	items []any // of a List
}

// feed tries the present state's rules on a line.
func (m *machine) feed(ctx context.Context, number int, line string) error {
	rules := m.states[m.state]
	for i := range rules {
		r := &rules[i]
		if ctx.Err() != nil {
			return fmt.Errorf("%s: %w", m.file, context.Cause(ctx))
		}
		match, err := r.pattern.Match(line)
		if match != nil {
			err = m.act(r, match)
		}
		switch {
		case err != nil:
			return atLine(m.file, r.line, fmt.Errorf("at line %d of the text: %w", number, err))
		case match == nil, r.lineAction == actionContinue:
		case r.lineAction == actionError:
			return atLine(m.file, r.line, fmt.Errorf("%s refuses line %d of the text: %s", strings.TrimSpace("the rule Error "+r.message), number, line))
		default:
			m.state = cmp.Or(r.next, m.state)
			return nil
		}
	}
	return nil
}

func (m *machine) act(r *rule, match *pyregexp.Match) error {
	for _, c := range r.captures {
		if err := m.assign(c.column, groupOf(match, c.group)); err != nil {
			return err
		}
	}
	switch r.recordAction {
	case actionRecord:
		return m.record()
	case actionClear:
		m.clear()
	case actionClearAll:
		clear(m.slots)
	}
	return nil
}

func groupOf(match *pyregexp.Match, group int) any {
	if text, ok := match.Group(group); ok {
		return text
	}
	return nil
}

func (m *machine) assign(i int, matched any) error {
	c, s := &m.columns[i], &m.slots[i]
	s.last = matched
	if c.fillup && value.Truth(matched) {
		for row := len(m.table.rows) - 1; row >= 0 && !value.Truth(m.table.rows[row][i]); row-- {
			m.table.rows[row][i] = matched
		}
	}
	if !c.list {
		return nil
	}
	item, err := c.item(matched)
	s.items = append(s.items, item)
	return cmp.Or(err, value.CheckItems(len(s.items)))
}

// item returns what a match adds to a List: a dict, if the column's pattern names groups of its own.
func (c *column) item(matched any) (any, error) {
	text, ok := matched.(string)
	if !ok || c.pattern.NumGroups() < 2 {
		return matched, nil
	}
	match, err := c.pattern.Match(text)
	if match == nil {
		return matched, err
	}
	parts := &value.Dict{}
	for group := 1; group <= c.pattern.NumGroups(); group++ {
		if name := c.pattern.GroupName(group); name != "" {
			parts.Set(name, groupOf(match, group))
		}
	}
	if parts.Len() == 0 {
		return matched, nil
	}
	return parts, nil
}

// record adds a row, unless nothing has matched or a Required value is missing.
func (m *machine) record() error {
	defer m.clear()
	matched := false
	for i, s := range m.slots {
		c := &m.columns[i]
		if c.required && !value.Truth(s.last) && (c.requiresLast || len(s.items) == 0) {
			return nil
		}
		matched = matched || s.last != nil || len(s.items) > 0
	}
	if !matched {
		return nil
	}
	row := make([]any, len(m.slots))
	for i, s := range m.slots {
		m.cells += 1 + len(s.items)
		if m.columns[i].list {
			row[i] = value.ListOf(value.Map(s.items, value.Clone))
		} else {
			row[i] = value.Text(s.last)
		}
	}
	m.table.rows = append(m.table.rows, row)
	return value.CheckItems(m.cells)
}

func (m *machine) clear() {
	for i := range m.slots {
		if !m.columns[i].filldown {
			m.slots[i] = slot{}
		}
	}
}
