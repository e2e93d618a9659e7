package dial

import (
	"errors"
	"fmt"
	"goproxy/drivers"
	"time"
)

// MaxReply is far above the largest configs and tables, which have some megabytes.
const MaxReply = 128 << 20

// The ways in which a reply goes wrong over any transport.
var (
	ErrHungUp   = errors.New("the connection was closed before the reply was complete")
	ErrTooLarge = fmt.Errorf("the reply exceeds the limit of %d MiB", MaxReply>>20)
)

// Unreachable returns the [drivers.ErrNotSent] for a device that took none of a request.
func Unreachable(address string, cause error) error {
	return drivers.NotSent(fmt.Errorf("cannot connect to %s: %w", address, cause))
}

// Silence returns the error that tells the user how long a wait was.
func Silence(timeout time.Duration) error { return fmt.Errorf("no answer within %s", timeout) }
