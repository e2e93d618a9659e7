package engine

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/value"
)

// The marks in a marked twin. The value "a\nb" becomes PLACE a OPEN \n CLOSE b. Its line break
// is still data as long as nothing but white space stands between OPEN and CLOSE, so a
// template that replaces it with a line end and a keyword of its own has made that line itself.
const (
	openMark  = '\ufdd2'
	closeMark = '\ufdd3'
	// A place mark stands where a value starts, and is an index of the trace's places.
	firstPlace, lastPlace = '\ue000', '\uf7ff'
)

func isPlaceMark(r rune) bool { return firstPlace <= r && r <= lastPlace }

func isMark(r rune) bool { return isPlaceMark(r) || r == openMark || r == closeMark }

// place is where values are printed. If they are a yes, no, on or off, boolean is the first of them.
type place struct {
	at      Position
	boolean *Misread
}

func (t *Trace) placeMark(at Position) string { return t.markOf(place{at: at}) }

// markOf returns the mark of a place. The last mark stands for all that do not fit.
func (t *Trace) markOf(p place) string {
	i := slices.IndexFunc(t.places, func(known place) bool { return known.at == p.at && (known.boolean == nil) == (p.boolean == nil) })
	if i < 0 {
		if i = len(t.places); firstPlace+i < lastPlace {
			t.places = append(t.places, p)
		}
	}
	return string(rune(firstPlace + i))
}

func isWhite(r rune) bool { return unicode.IsSpace(r) || value.IsLineBreak(r) }

// markData returns the marked twin of a text from data.
func (t *Trace) markData(text string, at Position) string {
	var twin strings.Builder
	rest := strings.TrimLeft(text, " \t")
	twin.WriteString(text[:len(text)-len(rest)] + t.placeMark(at))
	open := false
	for _, r := range rest {
		switch {
		case !open && value.IsLineBreak(r):
			twin.WriteRune(openMark)
			open = true
		case open && !isWhite(r):
			twin.WriteRune(closeMark)
			open = false
		}
		if isMark(r) {
			r = unicode.ReplacementChar
		}
		twin.WriteRune(r)
	}
	if open {
		twin.WriteRune(closeMark)
	}
	return twin.String()
}

// alignMarks mends the ends of a twin that a filter has made. The marks have kept
// it from trimming a last line break, and it may have cut off the place mark.
func (t *Trace) alignMarks(text, twin string, at Position) string {
	if rest, closed := strings.CutSuffix(twin, string(closeMark)); closed && text == strings.TrimRightFunc(text, isWhite) {
		twin = strings.TrimSuffix(strings.TrimRightFunc(rest, isWhite), string(openMark))
	}
	if i := strings.IndexFunc(twin, isMark); i >= 0 && strings.ContainsRune(twin[i:], openMark) {
		if first, _ := utf8.DecodeRuneInString(twin[i:]); !isPlaceMark(first) {
			twin = twin[:i] + t.placeMark(at) + twin[i:]
		}
	}
	return twin
}

// Line is a line of a text, with what data did to it.
type Line struct {
	Text string
	// Values are where the values start that are empty, have several lines or stand for nothing, such as None.
	Values []Printed
	// Spill, if it is set, is a value that was printed in the middle of an earlier line, and whose line break began this one.
	Spill *Spill
}

// Printed is where a value starts in a line, and the template line that printed it.
type Printed struct {
	Offset int
	At     Position
	// Boolean is set if the value was written as yes, no, on or off.
	Boolean *Misread
}

// Spill is where a value with a line break was printed: the Line of the text, from 1, and that of the template.
type Spill struct {
	Line int
	At   Position
}

// Lines returns the lines of a text, or nil if no value in it is of note. They
// are those of its marked twin, which a filter such as truncate may have cut elsewhere.
func (t *Trace) Lines(text Text) []Line {
	twin, used := text.twin(marked)
	if t == nil || used == nil {
		return nil
	}
	r := lineReader{places: t.places}
	for _, c := range strings.NewReplacer("\r\n", "\n", ByteOrderMark, "").Replace(twin) {
		r.read(c)
	}
	r.endLine()
	return r.lines
}

type lineReader struct {
	places []place
	lines  []Line
	line   Line
	text   []byte
	filled bool // the line has more than white space

	value   Spill // the last one that started
	midLine bool  // which it did after other text
	open    bool  // only white space has followed an open mark
}

func (r *lineReader) read(c rune) {
	switch {
	case isPlaceMark(c):
		var p place
		if i := int(c - firstPlace); i < len(r.places) {
			p = r.places[i]
		}
		r.value, r.midLine = Spill{Line: len(r.lines) + 1, At: p.at}, r.filled
		r.line.Values = append(r.line.Values, Printed{Offset: len(r.text), At: p.at, Boolean: p.boolean})
	case c == openMark:
		r.open = true
	case c == closeMark && r.open:
		r.open = false
		r.spill()
	case c == closeMark: // the template has begun this line, and the rest of the value goes on here
		r.value.Line, r.midLine = len(r.lines)+1, r.filled
	case c == '\n':
		r.endLine()
	case c == '\r' || r.open && value.IsLineBreak(c):
		if r.endLine(); r.open { // such a line end is data's even if the template has dealt with a "\n" after it
			r.spill()
		}
	default:
		r.text = utf8.AppendRune(r.text, c)
		r.filled, r.open = r.filled || !isWhite(c), r.open && isWhite(c)
	}
}

func (r *lineReader) spill() {
	if r.midLine && r.value.Line <= len(r.lines) {
		r.line.Spill = new(r.value)
	}
}

func (r *lineReader) endLine() {
	r.line.Text = string(r.text)
	r.lines, r.line, r.text, r.filled = append(r.lines, r.line), Line{}, r.text[:0], false
}
