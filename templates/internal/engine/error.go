package engine

import (
	"fmt"
	"strings"

	"goproxy/value"
)

// shownCallers is how much of a long chain an error's text shows.
const shownCallers = 6

// Error is a failure at a line of a template.
type Error struct {
	Position
	Err   error
	Chain []Caller // how rendering got there, innermost first
}

// Caller is one include, import or call on the way to an error.
type Caller struct {
	Position
	Action string // such as "included" or "macro 'port' called"
}

// Error returns "FILE:LINE: cause", and then the chain in brackets.
func (e *Error) Error() string {
	text := e.String() + ": " + e.Err.Error()
	if len(e.Chain) == 0 {
		return text
	}
	var steps []string
	for i, caller := range e.Chain {
		switch last := len(e.Chain) - 1; {
		case i < shownCallers-1 || i == last:
			steps = append(steps, caller.Action+" from "+caller.String())
		case i == shownCallers-1:
			steps = append(steps, fmt.Sprintf("%d more", last-i))
		}
	}
	return text + " (" + strings.Join(steps, ", ") + ")"
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// PanicError returns the error that a recovered panic stands for.
func PanicError(cause any) error {
	if limit, ok := cause.(*value.LimitError); ok {
		return limit
	}
	if err, ok := cause.(error); ok {
		return fmt.Errorf("rendering stopped: %w", err)
	}
	return fmt.Errorf("rendering stopped: %v", cause)
}

// NotFoundError reports that none of the named templates exists. It does not wrap
// [io/fs.ErrNotExist], which a caller would take to be about the file that it asked for.
type NotFoundError struct {
	Names []string
}

func (e *NotFoundError) Error() string {
	if len(e.Names) == 1 {
		return fmt.Sprintf("the template '%s' was not found", e.Names[0])
	}
	return "none of these templates was found: " + value.Repr(value.ListOf(e.Names))
}
