package value

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// FlowStyle says which collections are written in brackets.
type FlowStyle int

// The choices of PyYAML's default_flow_style.
const (
	Block      FlowStyle = iota // only the empty ones
	Flow                        // all
	FlowLeaves                  // those that hold only scalars
)

// YAMLStyle holds the options of PyYAML's dump.
type YAMLStyle struct {
	Flow     FlowStyle
	Indent   int  // from 2 to 9; anything else means 2
	Width    int  // the column after which lines fold; 0 means 80, and less means never
	SortKeys bool // keys that have no order stay as they are
	ASCII    bool // escape all other characters
	// KeepOrdered exempts from SortKeys the dicts that [MarkOrdered] has marked.
	KeepOrdered bool
}

// FormatYAML returns v as Salt's safe dumper does, ending in a newline. A list,
// dict or set that appears twice gets an anchor, and an [Object] is NULL.
//
// It does not use the YAML library's emitter, which folds, indents and quotes differently.
func FormatYAML(v any, style YAMLStyle) (_ string, err error) {
	defer Recover(&err)
	if style.Indent < 2 || style.Indent > 9 {
		style.Indent = 2
	}
	if style.Width < 0 {
		style.Width = math.MaxInt
	} else if style.Width <= 2*style.Indent {
		style.Width = 80
	}
	w := yamlWriter{emitter: emitter{style: style, separated: true, atMargin: true}, labels: map[any]label{}}
	w.findShared(v, 0)
	w.write(v, position{indent: -1})
	w.startLine(0)
	return w.text.String(), nil
}

// yamlWriter lays out collections. Its emitter writes the scalars.
type yamlWriter struct {
	emitter
	Walk
	labels map[any]label // of every mutable collection
	shared int
}

type label struct {
	name    string // "" unless the collection is shared
	written bool
}

// position is the kind of place that a value is written in.
type position struct {
	indent    int // of the enclosing collection; -1 at the root
	inFlow    bool
	inMapping bool
	inlineKey bool // a key without '?', which has to stay on one line
}

// findShared names the collections that appear more than once, and so bounds the work of writing v.
func (w *yamlWriter) findShared(v any, depth int) {
	w.Visit(depth)
	if IsMutable(v) {
		l, seen := w.labels[v]
		if seen && l.name == "" {
			w.shared++
			l.name = fmt.Sprintf("id%03d", w.shared)
		}
		if w.labels[v] = l; seen {
			return
		}
	}
	children, _ := w.children(v)
	for _, child := range children {
		w.findShared(child, depth+1)
	}
}

// children returns what a collection holds, in the order of writing. For a
// dict or a set, keys and values alternate.
func (w *yamlWriter) children(v any) (_ []any, isCollection bool) {
	d, isDict := v.(*Dict)
	if set, isSet := v.(*Set); isSet {
		d = &set.members
	} else if !isDict {
		return Items(v)
	}
	keys := d.Keys()
	exempt := w.style.KeepOrdered && d != nil && d.ordered
	if w.style.SortKeys && !exempt && sortKeys(keys) != nil {
		keys = d.Keys()
	}
	pairs := make([]any, 0, 2*len(keys))
	for _, key := range keys {
		pairs = append(pairs, key, d.Get(key))
	}
	return pairs, true
}

func (w *yamlWriter) write(v any, at position) {
	children, isCollection := w.children(v)
	if !isCollection {
		at.indent = max(at.indent, 0) + w.style.Indent
		w.scalar(v, at)
		return
	}
	if IsMutable(v) && w.writeLabel(v) {
		return
	}
	if _, isSet := v.(*Set); isSet {
		w.word("!!set")
	}
	_, isList := Items(v)
	switch {
	case at.inFlow || len(children) == 0 || w.prefersFlow(children):
		inner := position{indent: max(at.indent, 0) + w.style.Indent, inFlow: true}
		if isList {
			w.flowList(children, inner)
		} else {
			w.flowMapping(children, inner)
		}
	case isList:
		w.blockList(children, w.blockIndent(at, true))
	default:
		w.blockMapping(children, w.blockIndent(at, false))
	}
}

// writeLabel writes the anchor of a shared collection the first time, and after
// that an alias. It reports whether it wrote an alias.
func (w *yamlWriter) writeLabel(v any) bool {
	l := w.labels[v]
	switch {
	case l.written:
		w.word("*" + l.name)
	case l.name != "":
		w.word("&" + l.name)
		w.labels[v] = label{name: l.name, written: true}
	}
	return l.written
}

func (w *yamlWriter) prefersFlow(children []any) bool {
	if w.style.Flow != FlowLeaves {
		return w.style.Flow == Flow
	}
	return !slices.ContainsFunc(children, func(child any) bool {
		switch child.(type) {
		case *List, Tuple, *Dict, *Set, Bytes:
			return true
		}
		return false
	})
}

func (w *yamlWriter) blockIndent(at position, isList bool) int {
	switch {
	case at.indent < 0:
		return 0
	case isList && at.inMapping && !w.atMargin:
		return at.indent // the dashes line up with their key
	}
	return at.indent + w.style.Indent
}

func (w *yamlWriter) blockList(items []any, indent int) {
	for _, item := range items {
		w.bullet("-", indent)
		w.write(item, position{indent: indent})
	}
}

func (w *yamlWriter) blockMapping(pairs []any, indent int) {
	at := position{indent: indent, inMapping: true}
	for pair := range slices.Chunk(pairs, 2) {
		if fitsInline(pair[0]) {
			w.startLine(indent)
			w.writeInlineKey(pair[0], at)
		} else {
			w.bullet("?", indent)
			w.write(pair[0], at)
			w.bullet(":", indent)
		}
		w.write(pair[1], at)
	}
}

func (w *yamlWriter) flowList(items []any, at position) {
	w.open("[")
	for i, item := range items {
		w.startFlowElement(i, at.indent)
		w.write(item, at)
	}
	w.put("]")
}

func (w *yamlWriter) flowMapping(pairs []any, at position) {
	w.open("{")
	for i := 0; i < len(pairs); i += 2 {
		w.startFlowElement(i, at.indent)
		if fitsInline(pairs[i]) {
			w.writeInlineKey(pairs[i], at)
		} else {
			w.word("?")
			w.write(pairs[i], at)
			w.foldIfFull(at.indent)
			w.word(":")
		}
		w.write(pairs[i+1], at)
	}
	w.put("}")
}

func (w *yamlWriter) startFlowElement(index, indent int) {
	if index > 0 {
		w.put(",")
	}
	w.foldIfFull(indent)
}

func (w *yamlWriter) writeInlineKey(key any, at position) {
	at.inlineKey = true
	w.write(key, at)
	w.put(":")
}

// fitsInline reports whether a key can do without the explicit '?'.
func fitsInline(key any) bool {
	const longest = 128
	switch key := key.(type) {
	case Tuple:
		return len(key) == 0
	case Bytes:
		return key == ""
	}
	text := Str(key)
	return len(text) <= longest && !strings.ContainsFunc(text, isYAMLBreak)
}
