package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"goproxy/value"
)

const (
	keySeparator = "_|-"
	// margin is the column at which the fields of a state start.
	margin = 14
)

// IsStateRun reports whether result holds the results of one or more states, and nothing else.
func IsStateRun(result any) bool {
	run, _ := result.(*value.Dict)
	for key, v := range run.All() {
		name, _ := key.(string)
		fields, _ := v.(*value.Dict)
		if strings.Count(name, keySeparator) < 3 || !fields.Has("result") {
			return false
		}
	}
	return run.Len() > 0
}

// Highstate prints one device's state run as Salt's highstate outputter does.
// A list is the errors that kept the run from starting. Any other result is
// printed as by [Nested].
func Highstate(w io.Writer, id string, result any, style Style) error {
	if failures, isList := value.Items(result); isList {
		return render(w, style, func(p *page) { p.compileErrors(id, failures) })
	}
	run, isDict := result.(*value.Dict)
	if !isDict || run.Len() > 0 && !IsStateRun(run) {
		return Nested(w, id, result, style)
	}
	return render(w, style, func(p *page) {
		states := statesOf(run)
		total := tallyOf(states)
		p.line(0, total.color(), id+":")
		for _, s := range states {
			p.state(s)
		}
		p.summary(id, total)
	})
}

func (p *page) compileErrors(id string, failures []any) {
	p.line(0, lightRed(), id+":")
	p.line(4, lightRed(), "Data failed to compile:")
	for _, failure := range failures {
		p.line(0, lightRed(), rule)
		p.line(4, lightRed(), unixLines(value.Str(failure)))
	}
}

// state is the result of one state.
type state struct {
	id, name, function string
	fields             *value.Dict
}

// statesOf returns the states of a run, in the order in which they ran.
func statesOf(run *value.Dict) []state {
	states := make([]state, 0, run.Len())
	for key, v := range run.All() {
		parts := strings.Split(value.Str(key), keySeparator)
		last := len(parts) - 1
		fields, _ := v.(*value.Dict)
		states = append(states, state{
			id:       parts[1],
			name:     strings.Join(parts[2:last], keySeparator),
			function: parts[0] + "." + parts[last],
			fields:   fields,
		})
	}
	slices.SortStableFunc(states, func(a, b state) int { return cmp.Compare(a.number("__run_num__"), b.number("__run_num__")) })
	return states
}

func (s state) pending() bool { return s.fields.Get("result") == nil }
func (s state) failed() bool  { return !s.pending() && !value.Truth(s.fields.Get("result")) }
func (s state) changed() bool { return value.Truth(s.fields.Get("changes")) }

// text returns a field as it prints, or "" if it is missing.
func (s state) text(field string) string {
	if v, found := s.fields.Lookup(field); found {
		return value.Str(v)
	}
	return ""
}

// number returns a numeric field, or 0.
func (s state) number(field string) float64 {
	n, _ := strconv.ParseFloat(s.text(field), 64)
	return n
}

func (s state) color() color {
	switch {
	case s.failed():
		return red()
	case s.pending():
		return lightYellow()
	case s.changed():
		return cyan()
	}
	return green()
}

// comment returns the comment, followed by any data that the state attached.
func (s state) comment() string {
	var text strings.Builder
	text.WriteString(strings.ReplaceAll(strings.TrimSpace(unixLines(s.text("comment"))), "\n", "\n"+strings.Repeat(" ", margin)))
	switch data := s.fields.Get("data").(type) {
	case *value.List:
		for _, item := range data.Items {
			text.WriteString(" " + value.Str(item))
		}
	case *value.Dict:
		for key, v := range data.All() {
			text.WriteString("\n\t\t" + value.Str(key) + ": " + value.Str(v))
		}
	default:
		if s.fields.Has("data") {
			text.WriteString(" " + value.Str(data))
		}
	}
	return text.String()
}

func (s state) warnings() string {
	return strings.Join(value.Strs(value.OneOrMany(s.fields.Get("warnings"))), "\n")
}

func (p *page) state(s state) {
	c := s.color()
	p.line(0, c, rule)
	p.field(c, "ID", s.id)
	p.field(c, "Function", s.function)
	if s.name != s.id {
		p.field(c, "Name", s.name)
	}
	p.field(c, "Result", s.text("result"))
	p.field(c, "Comment", s.comment())
	if s.fields.Has("start_time") {
		duration := s.text("duration")
		if duration != "" {
			duration += " ms"
		}
		p.field(c, "Started", s.text("start_time"))
		p.field(c, "Duration", duration)
	}
	p.changes(s)
	if s.fields.Has("warnings") {
		const lineLength = 80
		lines := wrap(s.warnings(), lineLength-margin)
		p.field(lightRed(), "Warnings", strings.TrimSpace(strings.Join(lines, "\n"+strings.Repeat(" ", margin))))
	}
}

func (p *page) field(c color, label, text string) {
	p.line(margin-len(label)-len(": "), c, label+": "+text)
}

func (p *page) changes(s state) {
	changes, isDict := s.fields.Get("changes").(*value.Dict)
	switch {
	case !s.changed():
		p.field(s.color(), "Changes", "  ")
	case !isDict:
		p.field(s.color(), "Changes", "  Invalid Changes data: "+s.text("changes"))
	default:
		p.field(s.color(), "Changes", "  ")
		p.nested(changes, level{indent: margin})
		p.trim()
	}
}

// tally counts the states of a run.
type tally struct {
	succeeded, pending, failed int // every state is one of these
	changed, warned            int
	milliseconds               float64
}

func tallyOf(states []state) tally {
	var t tally
	for _, s := range states {
		switch {
		case s.failed():
			t.failed++
		case s.pending():
			t.pending++
		default:
			t.succeeded++
		}
		if s.changed() {
			t.changed++
		}
		if s.fields.Has("warnings") {
			t.warned++
		}
		t.milliseconds += s.number("duration")
	}
	return t
}

func (t tally) color() color {
	switch {
	case t.failed > 0:
		return red()
	case t.pending > 0:
		return lightYellow()
	}
	return green()
}

func (p *page) summary(id string, t tally) {
	digits := len(strconv.Itoa(max(t.succeeded, t.pending, t.failed, t.warned)))
	if t == (tally{}) {
		digits = 0
	}
	width := len("Succeeded: ") + digits
	count := func(label string, n int) string { return fmt.Sprintf("%s: %*d", label, width-len(label)-len(": "), n) }

	p.endLine()
	p.line(0, cyan(), "Summary for "+id)
	p.line(0, cyan(), strings.Repeat("-", width))
	p.paint(green(), count("Succeeded", t.succeeded+t.pending))
	p.changeCounts(t)
	if t.failed > 0 {
		p.line(0, red(), count("Failed", t.failed))
	} else {
		p.line(0, cyan(), count("Failed", 0))
	}
	if t.warned > 0 {
		p.line(0, lightRed(), count("Warnings", t.warned))
	}
	p.line(0, cyan(), strings.Repeat("-", width))
	p.line(0, cyan(), fmt.Sprintf("Total states run: %*d", digits+4, t.succeeded+t.pending+t.failed))
	elapsed, unit := t.milliseconds, "ms"
	if elapsed > 999 {
		elapsed, unit = elapsed/1000, "s"
	}
	p.line(0, cyan(), fmt.Sprintf("Total run time: %*.3f %s", digits+6, elapsed, unit))
}

// changeCounts ends the line of successes with "(unchanged=1, changed=2)", or what applies of it.
func (p *page) changeCounts(t tally) {
	separator := " ("
	if t.pending > 0 {
		p.paint(plain(), separator)
		p.paint(lightYellow(), "unchanged="+strconv.Itoa(t.pending))
		separator = ", "
	}
	if t.changed > 0 {
		p.paint(plain(), separator)
		p.paint(green(), "changed="+strconv.Itoa(t.changed))
	}
	if t.pending > 0 || t.changed > 0 {
		p.paint(plain(), ")")
	}
	p.endLine()
}
