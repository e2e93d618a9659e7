// Package scale holds the real binary to its limits in a large fleet: over TLS, with broken switches, when idle and
// with few descriptors. Speed is measured in interop/bench. Its tests need Linux and the build tag "scale", and take
// minutes: `make scale` runs them.
package scale
