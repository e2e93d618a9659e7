package proxy

import (
	"cmp"
	"errors"
	"fmt"

	"goproxy/internal/salt/config"
)

// ErrStale marks a call that was refused because a source could not be brought up to date.
var ErrStale = errors.New("a source is out of reach, and goproxy does not go by its older data")

// needsOnlyLogin reports whether the function neither shows nor applies what the sources hold.
func (f Function) needsOnlyLogin() bool {
	return f.Has(Settles|OnlyExecs) || f.Effect == Reads && !f.Has(ReadsTree|LoadsTree)
}

func isInSettings(err error) bool {
	_, is := errors.AsType[*config.Error](err)
	return is
}

func (c *Call) noteStale(cause error) { c.inputs.stale = cmp.Or(c.inputs.stale, cause) }

// checkFresh refuses a call whose sources may be out of date. One that needs only the login gets a note,
// so that switches can still be read and a change undone while git or NetBox is down.
func (c *Call) checkFresh() error {
	switch cause := cmp.Or(c.snapshot.Stale(), c.inputs.stale); {
	case cause == nil:
	case c.inputs.takesStale:
		c.Note(fmt.Sprintf("the login comes from older data: %v", cause))
	case isInSettings(cause): // such as a branch that is not there
		return fmt.Errorf("%w%.0w", cause, ErrStale) // %.0w wraps and prints nothing
	default:
		return fmt.Errorf("%w: %w", ErrStale, cause)
	}
	return nil
}
