// Package bench measures goproxy beside real Salt and a scripted peer, and how its cost grows with the fleet and the
// config. Its tests need Linux, the build tag "bench" and a quiet machine: `make bench` runs them.
package bench
