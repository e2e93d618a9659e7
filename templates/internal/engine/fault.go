package engine

import (
	"errors"
	"fmt"
)

// Fault is what is wrong with a template's text. A compiler may panic with one; see [RecoverFault].
type Fault struct {
	Line int
	Err  error
}

func (f *Fault) Error() string { return f.Err.Error() }

// FaultAt returns a fault with a formatted message.
func FaultAt(line int, format string, args ...any) *Fault {
	return &Fault{Line: line, Err: fmt.Errorf(format, args...)}
}

// RecoverFault stores any panic as a [*Fault]. It must be deferred.
func RecoverFault(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Fault:
		*err = cause
	default:
		*err = &Fault{Err: PanicError(cause)}
	}
}

// In returns a compiler's error as one in the given file.
func In(file string, err error) *Error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return &Error{Position: Position{File: file, Line: fault.Line}, Err: fault.Err}
	}
	return &Error{Position: Position{File: file}, Err: err}
}
