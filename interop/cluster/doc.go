// Package cluster holds the test of fail-over between real instances, on a real NATS cluster. It has the build tag
// "interop" and needs the nats-server that ../setup.sh installs. ../README.md describes it.
package cluster
