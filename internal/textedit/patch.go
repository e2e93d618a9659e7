package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"goproxy/value"
)

// MaxHunks is how many hunks a patch may have. Each may cost a search of the whole text.
const MaxHunks = 5000

// Patch is a unified diff of one file.
type Patch []hunk

type hunk struct{ before, after side }

// side is the lines of a hunk, context included, on one side of the change.
type side struct {
	text string
	line int // where the diff has them, counted from 0
}

// ParsePatch reads a unified diff. Whatever stands before its first hunk is ignored.
func ParsePatch(diff string) (Patch, error) {
	start := strings.Index("\n"+diff, "\n@@ -")
	if start < 0 {
		return nil, errors.New("it is not a unified diff: no line starts with '@@ -'")
	}
	// The parser needs file names, which a diff from Salt lacks. The blank lines keep its line numbers right.
	padding := strings.Repeat("\n", max(strings.Count(diff[:start], "\n")-2, 0))
	body := terminated(diff[start:])
	files, _, err := gitdiff.Parse(strings.NewReader(padding + "--- config\n+++ config\n" + body))
	switch {
	case err != nil:
		line, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "gitdiff: "), ":") // the rest may quote the diff
		return nil, fmt.Errorf("%s: a hunk is malformed, or its lines do not add up to the counts in its '@@' line", line)
	case len(files) != 1:
		return nil, fmt.Errorf("it must change one file, not %d", len(files))
	case len(files[0].TextFragments) > MaxHunks:
		return nil, &value.LimitError{Limit: "number of hunks in a patch", Max: MaxHunks}
	}
	var patch Patch
	unread := countChanges(body)
	for _, fragment := range files[0].TextFragments {
		patch = append(patch, hunk{
			before: sideOf(fragment.Lines, gitdiff.Line.Old, fragment.OldPosition),
			after:  sideOf(fragment.Lines, gitdiff.Line.New, fragment.NewPosition),
		})
		unread -= fragment.LinesAdded + fragment.LinesDeleted
	}
	if unread > 0 {
		return nil, errors.New("it has '+' or '-' lines beyond those that its '@@' lines count")
	}
	return patch, nil
}

// countChanges counts the lines that look like changes, but for the one that starts git's signature.
func countChanges(hunks string) int64 {
	return int64(strings.Count(hunks, "\n+") + strings.Count(hunks, "\n-") - strings.Count(hunks, "\n-- \n"))
}

func sideOf(lines []gitdiff.Line, belongs func(gitdiff.Line) bool, position int64) side {
	var text strings.Builder
	for _, line := range lines {
		if belongs(line) {
			text.WriteString(terminated(line.Line))
		}
	}
	return side{text: text.String(), line: int(min(position, value.MaxText)) - 1}
}

// Reversed returns the patch that undoes p.
func (p Patch) Reversed() Patch {
	return value.Map(p, func(h hunk) hunk { return hunk{before: h.after, after: h.before} })
}

// Apply returns text with every hunk applied, or as it is if all of them have been.
//
// As in patch(1), a hunk goes to the nearest place where it fits. Unlike there, it
// must fit with all its context: the line left out could be the interface's name.
func (p Patch) Apply(text string) (string, error) {
	var (
		edited     strings.Builder
		target     = newTarget(terminated(text))
		wasApplied bool
	)
	for i, h := range p {
		from := target.done
		at, applied, err := target.advance(h)
		if err == nil && i > 0 && applied != wasApplied {
			err = errors.New("only a part of the patch is in the text already")
		}
		if err != nil {
			return "", fmt.Errorf("hunk %d, for line %d, does not apply: %w", i+1, h.before.line+1, err)
		}
		wasApplied = applied
		edited.WriteString(target.text[from:at] + h.after.text)
	}
	if wasApplied {
		return text, nil
	}
	return edited.String() + target.text[target.done:], nil
}

// target is a text that hunks are being placed in, from the top down.
type target struct {
	text   string
	marked string // a newline and text, so that every line follows one
	starts []int  // the offset of each line, and of the end
	done   int    // the offset at which the last hunk ended
	drift  int    // how many lines from its place the last hunk was
}

func newTarget(text string) *target {
	t := &target{text: text, marked: "\n" + text, starts: []int{0}}
	for line := range strings.Lines(text) {
		t.starts = append(t.starts, t.starts[len(t.starts)-1]+len(line))
	}
	return t
}

// place is where one side of a hunk was found. The zero place is nowhere.
type place struct {
	start, end int
	shift      int // in lines, from where it was expected
}

func (p place) found() bool { return p.end > 0 }

func (p place) holds(other place) bool { return p.start <= other.start && other.end <= p.end }

// advance passes over a hunk. It returns the hunk's offset, and whether it has been applied already.
func (t *target) advance(h hunk) (at int, applied bool, err error) {
	if h.before.text == "" {
		return 0, false, errors.New("it has no context to be found by; make the diff with 'diff -u'")
	}
	before, after := t.find(h.before), t.find(h.after)
	switch {
	case !before.found() && !after.found():
		return 0, false, errors.New("its lines were not found")
	case !before.found() || !after.found():
		applied = after.found()
	case before.holds(after) || after.holds(before): // a hunk with context at only one end
		applied = after.holds(before)
	case (before.shift == 0) != (after.shift == 0):
		applied = after.shift == 0
	default:
		return 0, false, errors.New("it fits in one place, but seems to have been applied in another; give it more context")
	}
	chosen := before
	if applied {
		chosen = after
	}
	t.done, t.drift = chosen.end, t.drift+chosen.shift
	return chosen.start, applied, nil
}

// find returns the nearest place of some lines, and the later of two as near.
func (t *target) find(s side) (nearest place) {
	if s.text == "" {
		return nearest
	}
	expected, sought := s.line+t.drift, "\n"+s.text
	middle := max(t.starts[min(max(expected, 0), len(t.starts)-1)], t.done)
	consider := func(from, index int) {
		if index < 0 {
			return
		}
		start := from + index
		line, _ := slices.BinarySearch(t.starts, start)
		if shift := line - expected; !nearest.found() || abs(shift) < abs(nearest.shift) {
			nearest = place{start: start, end: start + len(s.text), shift: shift}
		}
	}
	consider(middle, strings.Index(t.marked[middle:], sought))
	consider(t.done, strings.LastIndex(t.marked[t.done:min(middle+len(sought), len(t.marked))], sought))
	return nearest
}

func abs(n int) int { return max(n, -n) }
