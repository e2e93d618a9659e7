// Package servers tests goproxy's clients against real servers, and the lab against a real client, all on loopback.
// It has the build tag "interop" and needs the programs that ../setup.sh installs. ../README.md describes it.
package servers
