// Package harness starts real Salt and goproxy on loopback for the tests under interop, and compares their results.
// Every process ends with its context, and the test that started it waits for that. It needs the build tag "interop"
// or "bench".
package harness
