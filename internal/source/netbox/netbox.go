// Package netbox reads NetBox 3.7 to 4.7, as Salt's ext_pillar and as salt-sproxy's roster.
//
// A [server] is one NetBox under one token. Its [cache] holds what has been fetched since the change log last
// moved. A [view] ties a snapshot to one cache, and a [selection] says what a pillar or a roster wants of each device.
package netbox

import (
	"errors"
	"time"
)

// Limits, which docs/limits.md states.
const (
	maxReply       = 256 << 20
	maxRows        = 1_000_000 // in one list
	requestTimeout = 2 * time.Minute
	connectTimeout = 10 * time.Second
	// logTimeout bounds the look at the change log, for which each job waits.
	logTimeout = 20 * time.Second
	// probeTimeout is how long a job waits for a NetBox that has failed before.
	probeTimeout = 3 * time.Second
)

var (
	// ErrUnknown marks an id for which NetBox shows no device.
	ErrUnknown = errors.New("NetBox shows no device of this name")
	// ErrAmbiguous marks an id that several devices have as their name.
	ErrAmbiguous = errors.New("NetBox has several devices of this name")
	// ErrHidden marks data of which NetBox counts more than it shows.
	ErrHidden = errors.New("NetBox hides some of this device's data from the token")

	errNotFetched = errors.New("internal error, please report it: the device was not fetched")
)

// isFault reports whether NetBox has answered, and the answer is no good for the device.
func isFault(err error) bool {
	return errors.Is(err, ErrUnknown) || errors.Is(err, ErrAmbiguous) || errors.Is(err, ErrHidden)
}
