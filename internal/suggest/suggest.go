// Package suggest finds the name that a user probably meant.
package suggest

import (
	"slices"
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

// Question returns `; did you mean 'NAME'?` to end a message with, or "" if no known name is near.
func Question(name string, known []string) string { return Offer(Closest(name, known)) }

// Offer is [Question] for a name that has been found already, or "".
func Offer(closest string) string {
	if closest == "" {
		return ""
	}
	return "; did you mean '" + closest + "'?"
}

// IsTypo reports whether a name is a known one but for slips of the keyboard within its words. A word
// that starts otherwise or is a plural may mean something else, as get does beside set.
func IsTypo(name, known string) bool {
	split := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == '.' || r == '_' || r == '-' })
	}
	typed, meant := split(name), split(known)
	return strings.Join(typed, "") == strings.Join(meant, "") || slices.EqualFunc(typed, meant, func(a, b string) bool {
		return a[0] == b[0] && a != b+"s" && levenshtein.ComputeDistance(a, b) <= min(2, len(b)/2)
	})
}
