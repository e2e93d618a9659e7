//go:build !linux

package daemon

// unmapProgram has nothing to go by on this system.
func unmapProgram() {}
