// Command goproxy runs Salt states, pillar and Jinja against network switches.
package main

import "goproxy/internal/program"

// version is set by the linker, from the Makefile.
var version = "devel"

func main() { program.Main(version) }
