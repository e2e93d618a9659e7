// Package configtext refuses config text that data has made into something which
// its template does not say: a value that YAML changed, a line break that starts
// another command, or a secret that is missing. No error quotes a value.
package configtext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/netconfig"
	"goproxy/templates"
	"goproxy/value"
)

// maxFaults keeps one bad value in a loop from burying the result.
const maxFaults = 20

// refusal is the cause of each error of [Config.Check].
type refusal struct{ error }

// Refusals returns err if it comes from [Config.Check], and else nil.
func Refusals(err error) error {
	if _, ok := errors.AsType[refusal](err); ok {
		return err
	}
	return nil
}

// Config is text on its way to a device.
type Config struct {
	Text  templates.Text
	Trace *templates.Trace
	// Syntax is nil if the platform is not known. Only what is wrong on any platform is refused then.
	Syntax drivers.Syntax
	// Origin tells which template line began a line of the text, counted from 1.
	Origin func(line int) templates.Position
}

// Check returns a [*templates.Error] for each template line that is at fault, joined.
func (c Config) Check() error {
	r := review{Config: c, text: netconfig.Clean(c.Text.String()), marked: c.Trace.Lines(c.Text)}
	r.misprints()
	r.placeholders()
	if c.Syntax != nil {
		r.markedLines()
	}
	if len(r.faults) == 1 {
		return r.faults[0]
	}
	return errors.Join(r.faults...)
}

type review struct {
	Config
	text     string
	marked   []templates.Line
	commands *layout // of text; nil until it is needed
	faults   []error
}

func (r *review) layout() *layout {
	if r.commands == nil {
		r.commands = layoutOf(r.Syntax, r.text)
	}
	return r.commands
}

// refuse blames a template line, or else the one that began a line of the text.
func (r *review) refuse(at templates.Position, line int, cause error) {
	if len(r.faults) == maxFaults {
		return
	}
	if at.File == "" {
		at = r.Origin(line)
	}
	fault := &templates.Error{Position: at, Err: refusal{cause}}
	if !slices.ContainsFunc(r.faults, func(known error) bool { return known.Error() == fault.Error() }) {
		r.faults = append(r.faults, fault)
	}
}

// misprints lets pass those in a comment, which the device never sees.
func (r *review) misprints() {
	const mostTraced = 10 * maxFaults // a loop may print one value many times
	raw, done, line, found := r.Text.String(), 0, 1, 0
	count := func(text string) int { return strings.Count(netconfig.Clean(text), "\n") }
	for m := range r.Text.Misprints() {
		if m.Start < done || found == mostTraced {
			continue
		}
		line, done = line+count(raw[done:m.Start]), m.Start
		if before := raw[strings.LastIndexAny(raw[:m.Start], "\r\n")+1 : m.Start]; isSameAmount(before, raw[m.Start:max(m.Start, m.End)], m.Written()) {
			continue
		}
		for n, last := line, line+count(strings.TrimRight(raw[m.Start:max(m.Start, m.End)], "\r\n")); n <= last; n++ {
			if r.layout().isSent(n) {
				r.refuse(m.At, n, misreadError("this line prints", m.Cause()))
				found++
				break
			}
		}
	}
}

func misreadError(use string, m *templates.Misread) error {
	return fmt.Errorf("%s a value from %s that %s; put it in quotes there", use, m.Where, m.Reason())
}

var errSpill = errors.New("this line prints a value that has a line break, so the device would take what follows the break for another command; " +
	"correct the data, or join its lines, as with .splitlines()|join(' ')")

// markedLines judges the values that the trace has marked.
func (r *review) markedLines() {
	var commands *layout
	layout := func() *layout {
		if commands == nil {
			var text strings.Builder
			for _, line := range r.marked {
				text.WriteString(line.Text + "\n")
			}
			commands = layoutOf(r.Syntax, text.String())
		}
		return commands
	}
	for i, line := range r.marked {
		if s := line.Spill; s != nil && strings.TrimSpace(line.Text) != "" && !layout().isFreeText(s.Line, i+1) {
			r.refuse(s.At, s.Line, errSpill)
		}
		for _, v := range line.Values {
			err := missingAt(r.Syntax, line.Text, v.Offset)
			if v.Boolean != nil && standsForWord(line.Text[:v.Offset], line.Text[v.Offset:]) {
				err = misreadError("this line prints", v.Boolean)
			}
			if err != nil && layout().isCommand(i+1) {
				r.refuse(v.At, i+1, err)
			}
		}
	}
}

// standsForWord reports whether a line goes on with True or False, where that is not meant.
// After a label it is, as in "description poe=True" or a daemon's "option debug value True".
func standsForWord(before, rest string) bool {
	label := strings.TrimRight(before, ` "'`)
	isLabelled := strings.HasSuffix(label, "=") || strings.HasSuffix(label, ":") || strings.HasSuffix(label, " value")
	return !isLabelled && (strings.HasPrefix(rest, "True") || strings.HasPrefix(rest, "False"))
}

// placeholders goes by the text alone, as an SLS file may have printed None into a template or a variable.
func (r *review) placeholders() {
	if !mayHavePlaceholder(r.text) {
		return
	}
	n := 0
	for line := range strings.SplitSeq(r.text, "\n") {
		if n++; !mayHavePlaceholder(line) || removes(line) {
			continue
		}
		if offset := strings.Index(line, sdbScheme); offset >= 0 && r.layout().isSent(n) {
			r.refuse(r.printedAt(n, offset), n, fmt.Errorf("this line prints %w", errSDB))
		} else if r.Syntax != nil && r.layout().isCommand(n) {
			for _, secret := range r.Syntax.Secrets(line) {
				if word := firstWord(line[secret.Start:secret.End]); isPlaceholder(word) {
					r.refuse(r.printedAt(n, secret.Start), n, missingError(word))
				}
			}
		}
	}
}

// printedAt returns the template line that printed what stands at an offset in a line, if that is known.
func (r *review) printedAt(line, offset int) (at templates.Position) {
	if line <= len(r.marked) {
		for _, v := range r.marked[line-1].Values {
			if v.Offset <= offset {
				at = cmp.Or(v.At, at)
			}
		}
	}
	return at
}

// CheckArgument refuses what no part of an argument may be that becomes config without a template.
func CheckArgument(trace *templates.Trace, name string, v any) error {
	if m := trace.MisreadIn(v); m != nil {
		return misreadError(name+" holds", m)
	}
	if value.HasText(v, func(text string) bool { return strings.Contains(text, sdbScheme) }) {
		return fmt.Errorf("%s holds %w", name, errSDB)
	}
	return nil
}
