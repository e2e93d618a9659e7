// Package netbox tests goproxy against a real NetBox, and compares its pillar with real Salt's, all on loopback.
// It has the build tag "interop", and only `make interop-netbox` runs it. ../README.md describes it.
package netbox
