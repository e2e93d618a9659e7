// Package lazy puts off work that most runs of the program do not need.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is [regexp.MustCompile] for a package's variable: it compiles on first
// use, and not each time that the program starts. The pattern must be a constant,
// so that this package's test can compile every one.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
