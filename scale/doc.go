// Package scale measures the real binary against a thousand simulated switches,
// and holds it to its limits on memory. Its tests need Linux and the build tag
// "scale", and take minutes: `make scale` runs them.
package scale
