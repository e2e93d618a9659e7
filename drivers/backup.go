package drivers

import (
	"context"
	"errors"
	"time"
)

// ErrCutShort reports a printed config that is empty, or lacks its end.
var ErrCutShort = errors.New("the config that the device printed is empty or cut short")

// Archiver is offered by a [Syntax] that can make a printed config fit for keeping.
// Without it, any text that is not empty is kept as it is.
type Archiver interface {
	// Stable returns a config without the lines that change by themselves, such as the time, or [ErrCutShort].
	Stable(config string) (string, error)
}

// Withholder is offered by a [Syntax] whose device prints a mark in place of what a login may not see.
type Withholder interface {
	// Withheld returns such a mark from a config, which must then not be restored, or "".
	Withheld(config string) string
}

// DigestReader is offered by a [Conn] whose device may give a digest for less than its config costs.
type DigestReader interface {
	// ConfigUnless returns the running config and the digest from just before it, or only the
	// digest if that is the known one. The digest is empty if this device has none.
	ConfigUnless(ctx context.Context, known string) (config, digest string, err error)
}

// AuthorReader is offered by a [Conn] whose device tells who has changed its config.
type AuthorReader interface {
	// Authors returns who has done so within the given time, the oldest first. It leaves out
	// the changes that are surely goproxy's. config is the running config, as it was just printed.
	Authors(ctx context.Context, config string, within time.Duration) ([]Author, error)
}

// Author is a device's record of one change. Its texts are untrusted.
type Author struct {
	User string
	// Record tells it from the device's other records. It may hold secrets.
	Record string
	// MayBeOurs is set if a change by goproxy would be recorded in the same way.
	MayBeOurs bool
}
