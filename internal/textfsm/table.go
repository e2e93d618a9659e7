package textfsm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goproxy/value"
)

// Table is what a template has found. A cell is a string, or a list for a List value.
type Table struct {
	file   string
	header []string
	keys   []string
	rows   [][]any
}

func (t *Template) emptyTable() *Table {
	table := &Table{file: t.file}
	for _, c := range t.columns {
		table.header = append(table.header, c.name)
		if c.key {
			table.keys = append(table.keys, c.name)
		}
	}
	return table
}

// Rows returns a dict for each row, by the values' names in lower case.
func (t *Table) Rows() *value.List {
	names := value.Map(t.header, func(name string) any { return strings.ToLower(name) })
	return value.ListOf(value.Map(t.rows, func(row []any) *value.Dict {
		cells := &value.Dict{}
		for i, cell := range row {
			cells.Set(names[i], cell)
		}
		return cells
	}))
}

// ItemsToText turns the items of each list into text, as Python does for an index: None becomes 'None'.
func (t *Table) ItemsToText() {
	for _, row := range t.rows {
		for i, cell := range row {
			if list, ok := cell.(*value.List); ok {
				row[i] = value.ListOf(value.Strs(list.Items))
			}
		}
	}
}

// Join adds the columns that only other has. A row takes them from other's first row with the
// same Key values, which the first table to have any declares, or else from the row in the same place.
func (t *Table) Join(other *Table) error {
	if len(t.keys) == 0 {
		t.keys = other.keys
	}
	var added []int
	for i, name := range other.header {
		if !slices.Contains(t.header, name) {
			added = append(added, i)
			t.header = append(t.header, name)
		}
	}
	if len(added) == 0 {
		return nil
	}
	partners, err := t.partnersIn(other)
	if err != nil {
		return err
	}
	cells := len(t.rows) * len(t.header)
	for n, partner := range partners {
		for _, i := range added {
			var cell any = ""
			if partner != nil {
				cell = value.Clone(partner[i])
			}
			if list, ok := cell.(*value.List); ok {
				cells += len(list.Items)
			}
			t.rows[n] = append(t.rows[n], cell)
		}
		if err := value.CheckItems(cells); err != nil {
			return fmt.Errorf("%s: %w", other.file, err)
		}
	}
	return nil
}

// partnersIn returns the row of other for each of the table's rows, or nil.
func (t *Table) partnersIn(other *Table) ([][]any, error) {
	partners := make([][]any, len(t.rows))
	if len(t.rows) == 0 || len(other.rows) == 0 {
		return partners, nil
	}
	ours, err := t.identities(t.keys)
	if err != nil {
		return nil, err
	}
	theirs, err := other.identities(t.keys)
	if err != nil {
		return nil, err
	}
	first := map[string][]any{}
	for n, identity := range slices.Backward(theirs) {
		first[identity] = other.rows[n]
	}
	for n, identity := range ours {
		partners[n] = first[identity]
	}
	return partners, nil
}

// identities returns what tells each row apart: its cells under the keys, or without keys its place.
func (t *Table) identities(keys []string) ([]string, error) {
	identities := make([]string, len(t.rows))
	if len(keys) == 0 {
		for n := range identities {
			identities[n] = strconv.Itoa(n)
		}
	}
	for _, key := range keys {
		i := slices.Index(t.header, key)
		for n, row := range t.rows {
			if i < 0 || i >= len(row) {
				return nil, fmt.Errorf("%s has no value '%s', which is the Key that joins the templates", t.file, key)
			}
			identities[n] += value.Repr(row[i]) + ","
		}
	}
	return identities, nil
}
