// Package master holds the tests that join goproxy to real Salt masters. They have the build tag "interop" and need
// the programs that ../setup.sh installs. ../README.md lists them.
package master
