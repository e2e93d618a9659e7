// Package testbed runs the real binary against simulated switches, and reads from Linux what that costs.
//
// The switches run in the test's process, so their cost counts for no program that is measured. All that a test starts
// ends with it, and whatever goes wrong fails it. The package needs Linux, and the build tag "scale" or "bench".
package testbed
