package python

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"goproxy/templates"
)

// RaiseAs is an error of a [Host] that Python gets as a KeyError or a TypeError, and not as a CommandExecutionError.
type RaiseAs struct {
	Class string
	Err   error
}

func (e *RaiseAs) Error() string { return e.Err.Error() }
func (e *RaiseAs) Unwrap() error { return e.Err }

// exception is what Python has raised.
type exception struct {
	message string
	cause   error   // the host's error, if Python has let that pass
	object  *object // nil at start-up
}

func (e *exception) Error() string { return e.message }
func (e *exception) Unwrap() error { return e.cause }

// frame is a line of a traceback.
type frame struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
}

// locate places an error at the innermost of the user's frames. isOwn tells further files of the user's.
func (p *Pool) locate(err error, frames []frame, isOwn func(file string) bool) error {
	var (
		located *templates.Error
		inner   string
	)
	for _, f := range frames {
		shown, isCopy := p.shown[f.File]
		if !isCopy && !isOwn(f.File) {
			continue
		}
		at := templates.Position{File: cmp.Or(shown, f.File), Line: f.Line}
		switch {
		case located == nil:
			located = &templates.Error{Position: at, Err: err}
		case inner == "<module>":
			located.Chain = append(located.Chain, templates.Caller{Position: at, Action: "imported"})
		case inner[0] == '<': // a comprehension has a frame only before Python 3.12
		default:
			located.Chain = append(located.Chain, templates.Caller{Position: at, Action: "'" + inner + "' called"})
		}
		inner = cmp.Or(f.Function, "?")
	}
	if located == nil {
		return err
	}
	return located
}

// placed gives an error a position, unless it has one.
func placed(err error, at templates.Position) error {
	if _, has := err.(*templates.Error); has || err == nil { //nolint:errorlint // a cause's position is not Python's
		return err
	}
	return &templates.Error{Position: at, Err: err}
}

// unhide puts the names of the user's files in the place of their copies'.
func (p *Pool) unhide(text string) string {
	if !strings.Contains(text, p.folder) {
		return text
	}
	return p.names.Replace(text)
}

var errGone = errors.New("the Python worker that this object belongs to has ended")

func (s Settings) errTimeout() error {
	return fmt.Errorf("this has run for longer than the limit of %v (python_timeout_seconds)", s.Timeout)
}

func (s Settings) memoryHint() string {
	return fmt.Sprintf("a Python process may use %d MiB (python_memory_mib)", s.MemoryMiB)
}
