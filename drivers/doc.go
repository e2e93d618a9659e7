// Package drivers is the contract between the change flow and a platform.
//
// A driver is thin. It turns each method of [Conn] into its platform's commands
// and describes its platform's [Syntax]. It never retries a request that may
// have arrived, takes no lock and makes no decision: package netconfig does
// that, once, for every platform.
//
// A failed request has one of three outcomes, and its error tells which:
//
//   - it wraps [ErrNotSent]: the device did nothing;
//   - it is a [*Rejection]: the device answered, and stopped at the command named;
//   - anything else: unknown. The device may have done all of it, or none.
//
// No error holds a password. Every method ends when its context does.
package drivers
