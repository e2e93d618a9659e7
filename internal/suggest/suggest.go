// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxName bounds the work: nothing longer is a misspelt name.
const maxName = 100

// Closest returns the known name that is nearest to a misspelt one, or "" if
// none is near. Of several that are as near, it returns the first.
func Closest(name string, known []string) string {
	if len(name) > maxName {
		return ""
	}
	name = strings.ToLower(name)
	best, limit := "", max(2, len(name)/4)
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance <= limit && distance < len(name) {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// Question returns `; did you mean 'NAME'?` to end a message with, or "".
func Question(name string, known []string) string {
	if closest := Closest(name, known); closest != "" {
		return "; did you mean '" + closest + "'?"
	}
	return ""
}
