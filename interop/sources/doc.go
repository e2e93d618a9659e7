// Package sources compares files, pillar and inventories from outside the roots with real Salt's, all on loopback.
// It has the build tag "interop" and needs the programs that ../setup.sh installs. ../README.md describes it.
package sources
