// Package lazy puts off work that most runs of the program do not need.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp is [regexp.MustCompile] for a package's variable: it compiles on first
// use, and not each time that the program starts. A test compiles at once, so
// that no bad pattern goes unnoticed.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
