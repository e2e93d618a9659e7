package rows

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/cli/output"
	"goproxy/value"
)

// The columns that are not fields of a result.
const (
	deviceColumn = "device"
	keyColumn    = "key"
	valueColumn  = "value"
)

// cell is one value of a row.
type cell struct {
	column string
	value  any
	isKey  bool // it tells which device or item the row is about
}

// shaper turns a result into rows. The cells of a row are valid only until the next one.
type shaper struct {
	emit func(row []cell)
}

func (s shaper) result(device string, result any) {
	const roomForCells = 32
	row := append(make([]cell, 0, roomForCells), cell{deviceColumn, device, true})
	if output.IsStateRun(result) {
		s.states(row, result.(*value.Dict))
		return
	}
	s.items(row, unwrap(result))
}

// unwrap takes off NAPALM's {out, result, comment}, unless all that it tells is in the last two.
func unwrap(result any) any {
	wrapper, _ := result.(*value.Dict)
	for key := range wrapper.All() {
		if key != "out" && key != "result" && key != "comment" {
			return result
		}
	}
	if wrapper.Get("out") == nil || !wrapper.Has("result") {
		return result
	}
	return wrapper.Get("out")
}

// items makes the rows of v, each of which starts with the given keys.
func (s shaper) items(keys []cell, v any) {
	mapping, isMapping := v.(*value.Dict)
	items, isList := value.Items(v)
	switch {
	case len(keys) > 1 && !value.Truth(v): // an item is listed even if nothing is known of it
		s.emit(keys)
	case isList:
		for _, item := range items {
			s.emit(flatten(keys, "", item))
		}
	case isMapping && (holdsTables(mapping) || len(keys) == 1 && every(mapping, isDict)):
		column := keyColumn
		if len(keys) > 1 {
			column += strconv.Itoa(len(keys))
		}
		for key, item := range mapping.All() {
			s.items(append(keys, cell{column, key, true}), item)
		}
	default:
		s.emit(flatten(keys, "", v))
	}
}

// holdsTables reports whether the keys of a mapping lead only to lists of mappings, as those of net.lldp and bgp.neighbors do.
func holdsTables(mapping *value.Dict) bool {
	found := false
	var leadsToTables func(v any) bool
	leadsToTables = func(v any) bool {
		items, isList := value.Items(v)
		found = found || len(items) > 0
		return isList && every(v, isDict) || isDict(v) && every(v, leadsToTables)
	}
	return leadsToTables(mapping) && found
}

func isDict(v any) bool {
	_, is := v.(*value.Dict)
	return is
}

func every(collection any, holds func(member any) bool) bool {
	return !slices.ContainsFunc(value.Members(collection), func(member any) bool { return !holds(member) })
}

// flatten adds a cell for each value in v, named by its path of keys.
func flatten(row []cell, path string, v any) []cell {
	mapping, isMapping := v.(*value.Dict)
	switch {
	case !isMapping:
		return append(row, cell{column: cmp.Or(path, valueColumn), value: v})
	case path != "" && mapping.Len() == 0:
		return append(row, cell{column: path})
	case path != "":
		path += ":"
	}
	for key, item := range mapping.All() {
		row = flatten(row, path+value.Str(key), item)
	}
	return row
}

// states makes a row of each state, in the order in which they ran.
func (s shaper) states(keys []cell, run *value.Dict) {
	fieldsOf := func(tag any) *value.Dict { return run.Get(tag).(*value.Dict) }
	tags := run.Keys()
	slices.SortStableFunc(tags, func(a, b any) int {
		order, _ := value.Compare(fieldsOf(a).Get("__run_num__"), fieldsOf(b).Get("__run_num__"))
		return order
	})
	for _, tag := range tags {
		parts, fields := strings.Split(value.Str(tag), "_|-"), fieldsOf(tag)
		changes := fields.Get("changes")
		if !value.Truth(changes) { // the column is there even if nothing has changed
			changes = value.NewDict("diff", nil)
		}
		s.emit(flatten(append(keys, cell{"state", parts[1], true}), "", value.NewDict(
			"function", parts[0]+"."+parts[len(parts)-1], "name", fields.Get("name"), "sls", fields.Get("__sls__"),
			"result", value.Str(fields.Get("result")), // None means a change to come, and is no empty cell
			"comment", fields.Get("comment"), "duration", fields.Get("duration"), "changes", changes,
		)))
	}
}

// textOf returns what a cell shows: nothing for None, a list of single values with commas between, and any other list as JSON.
func textOf(v any) string {
	items, isList := value.Items(v)
	switch {
	case v == nil:
		return ""
	case slices.ContainsFunc(items, value.IsMutable):
		if text, err := value.FormatJSON(v, value.JSONStyle{}); err == nil {
			return text
		}
	case isList:
		return strings.Join(value.Strs(items), ", ")
	}
	return strings.ReplaceAll(value.Str(v), "\r\n", "\n")
}
