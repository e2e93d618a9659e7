// Package interop holds the tests that compare goproxy with real Salt and NAPALM. They have the build tag "interop"
// and need the programs that setup.sh installs; "make interop" does both. README.md says how to add a case.
package interop
