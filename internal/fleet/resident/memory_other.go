//go:build !linux

package resident

// unmapProgram has nothing to go by on this system.
func unmapProgram() {}
