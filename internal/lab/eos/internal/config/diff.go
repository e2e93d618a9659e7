package config

import (
	"bytes"
	"iter"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Both diffs walk the two sorted trees side by side, so their cost is linear.

// pairs yields siblings in order. Each side is the list from that node on, or nil if it lacks the node.
func pairs(before, after *node) iter.Seq2[[]*node, []*node] {
	return func(yield func(old, now []*node) bool) {
		for a, b := before.visible(), after.visible(); len(a)+len(b) > 0; {
			old, now := a, b
			switch {
			case len(b) == 0 || len(a) > 0 && a[0].key < b[0].key:
				a, now = a[1:], nil
			case len(a) == 0 || b[0].key < a[0].key:
				b, old = b[1:], nil
			default:
				a, b = a[1:], b[1:]
			}
			if !yield(old, now) {
				return
			}
		}
	}
}

// CompactDiff is the diff of newer releases: changed lines under their parents, and no other context.
func CompactDiff(fromName, toName string, from, to *Config) string {
	changes := appendChanges(nil, from.root, to.root, 0)
	if len(changes) == 0 {
		return ""
	}
	return "--- " + fromName + "\n+++ " + toName + "\n" + string(changes)
}

func appendChanges(out []byte, before, after *node, depth int) []byte {
	if before == after {
		return out
	}
	for old, now := range pairs(before, after) {
		if old != nil && now != nil && old[0].sameHead(now[0]) {
			if below := appendChanges(nil, old[0], now[0], depth+1); below != nil {
				out = append(appendHead(out, old[0], depth), below...)
			}
			continue
		}
		out = appendMarked(out, '-', old, depth)
		out = appendMarked(out, '+', now, depth)
	}
	return out
}

func appendMarked(out []byte, mark byte, side []*node, depth int) []byte {
	if side != nil {
		for line := range bytes.Lines(appendTree(nil, side[0], depth)) {
			out = append(append(out, mark), line...)
		}
	}
	return out
}

// UnifiedDiff is the diff of older releases, with three lines of context.
func UnifiedDiff(fromName, toName string, from, to *Config) (string, error) {
	if from.Equal(to) {
		return "", nil
	}
	var e editList
	e.walk(from.root, to.root, 0)
	e.flush()
	return udiff.ToUnified(fromName, toName, from.String(), e.edits, udiff.DefaultContextLines)
}

// An editList gathers the edits that turn one config's text into another's.
type editList struct {
	edits          []udiff.Edit
	offset         int    // in the old text, where the current run of changes starts
	removed, added []byte // the current run
}

func (e *editList) walk(before, after *node, depth int) {
	for old, now := range pairs(before, after) {
		if old != nil && now != nil && old[0].sameHead(now[0]) {
			e.flush()
			e.offset += len(appendHead(e.removed, old[0], depth))
			e.walk(old[0], now[0], depth+1)
			e.removed, e.added = appendSeparator(e.removed, old, depth), appendSeparator(e.added, now, depth)
			continue
		}
		if old != nil {
			e.removed = appendSeparator(appendTree(e.removed, old[0], depth), old, depth)
		}
		if now != nil {
			e.added = appendSeparator(appendTree(e.added, now[0], depth), now, depth)
		}
	}
}

// flush ends the current run. Lines that its two sides share, such as "!", stay as context.
func (e *editList) flush() {
	if !bytes.Equal(e.removed, e.added) {
		removed, added := string(e.removed), string(e.added)
		start := e.offset
		for line := range strings.Lines(removed) {
			if !strings.HasPrefix(added, line) {
				break
			}
			start, removed, added = start+len(line), removed[len(line):], added[len(line):]
		}
		for removed != "" && lastLine(removed) == lastLine(added) {
			n := len(lastLine(removed))
			removed, added = removed[:len(removed)-n], added[:len(added)-n]
		}
		e.edits = append(e.edits, udiff.Edit{Start: start, End: start + len(removed), New: added})
	}
	e.offset += len(e.removed)
	e.removed, e.added = e.removed[:0], e.added[:0]
}

func lastLine(lines string) string {
	return lines[strings.LastIndexByte(strings.TrimSuffix(lines, "\n"), '\n')+1:]
}
