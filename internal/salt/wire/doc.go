// Package wire speaks the minion's side of Salt's protocol, versions 2 and 3,
// over the ZeroMQ and TCP transports.
//
// A [Conn] carries requests to a master. Signing in on one gives a [Session],
// which any Conn to that master can then use. A [Subscription] receives what the
// master publishes, and a Session opens it.
//
// Nothing here retries, and every call ends when its context does. Whatever comes
// from the network is bounded by [MaxMessage] and by the limits of package value,
// and is authenticated before it is believed. No error holds a key or a token.
package wire

import "errors"

// MaxMessage is the size of the largest message, in bytes.
const MaxMessage = 64 << 20

var (
	// ErrPending means that the master has the key, and nobody has accepted it yet.
	ErrPending = errors.New("the master has not accepted this key yet")
	// ErrRejected means that the master will not have the key under this id.
	ErrRejected = errors.New("the master has rejected this key, or holds another one for this id")
	// ErrFull means that the master takes no id beyond those that it has.
	ErrFull = errors.New("the master has reached its max_minions")
	// ErrUntrusted means that the peer is not the master that is trusted.
	ErrUntrusted = errors.New("the master is not trusted")
	// ErrStale means that the master did not act on a request, or that a publish
	// cannot be opened, because its keys have changed. Signing in again mends that.
	ErrStale = errors.New("the master's keys have changed")
)
