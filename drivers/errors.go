package drivers

import (
	"errors"
	"fmt"
)

var (
	// ErrNotSent marks a failure after which the device cannot have acted.
	ErrNotSent = errors.New("the request was not sent")
	// ErrLogin marks a refused login. Trying again may lock the account.
	ErrLogin = errors.New("the login was refused")
)

// NotSent marks err as [ErrNotSent], and keeps its message.
func NotSent(err error) error {
	return notSent{err}
}

type notSent struct{ error }

func (e notSent) Unwrap() []error { return []error{e.error, ErrNotSent} }

// Rejection is a device's refusal of one command. The commands before it ran,
// and those after it did not.
type Rejection struct {
	// Command is what was refused, without its body. Its Line is 0 unless it
	// came from a [Candidate].
	Command Command
	// Reason is in the device's words.
	Reason string
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("the device rejected %q: %s", r.Command.Text, r.Reason)
}

// Rejected reports whether err is, or wraps, a [*Rejection].
func Rejected(err error) bool {
	_, ok := errors.AsType[*Rejection](err)
	return ok
}

// TextError is a fault in config text, found before any of it was sent.
type TextError struct {
	Line   int
	Reason string
}

func (e *TextError) Error() string { return e.Reason }
