package drivers

import (
	"context"
	"errors"
	"time"
)

// SelfTester is offered by a [Conn] whose device `goproxy selftest` can try out.
type SelfTester interface {
	// SelfTest contacts nothing. It is given the running config.
	SelfTest(running string) SelfTest
}

// SelfTest is what a selftest must know of a platform.
type SelfTest struct {
	// Marker returns a change that affects no traffic and no login, and by which the config has the given word.
	Marker func(word string) Undoable
	// Banner, if it is set, is the same for a text of several lines.
	Banner func(word string) Undoable
	// BadLine is one that the device refuses.
	BadLine string
	// ShortestTimer is the least time after which the device reverts by itself.
	ShortestTimer time.Duration
	// SavesUnderTimer is set if a commit under a timer is in the startup config, and its revert too.
	SavesUnderTimer bool
	// Checks are the platform's own. They run last, and change nothing.
	Checks []Check
}

// Undoable is config text, and the text that takes it away again.
type Undoable struct{ Text, Undo string }

// Check tries one thing that a driver relies on.
type Check struct {
	Name string
	// Otherwise tells the user what it means if the device differs.
	Otherwise string
	// Optional is set if the driver copes with a device that differs.
	Optional bool
	// Run returns what it has seen, or how the device differs, or a [NotTried]. wait is how long it may idle.
	Run func(ctx context.Context, wait time.Duration) (string, error)
}

// ErrNotTried marks a [Check] that has found out nothing.
var ErrNotTried = errors.New("not tried")

// NotTried returns an [ErrNotTried] whose message is the reason.
func NotTried(reason string) error { return notTried(reason) }

type notTried string

func (n notTried) Error() string { return string(n) }
func (notTried) Unwrap() error   { return ErrNotTried }
