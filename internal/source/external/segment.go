package external

import (
	"fmt"
	"strings"
)

// CheckSegment refuses a text that would be more or less than one step of a path. what names it, as in "the id".
func CheckSegment(what, text string) error {
	if text == "" || text == "." || text == ".." || strings.Contains(text, "/") {
		return fmt.Errorf("%s cannot stand in a path, since it is empty, '.' or '..', or has a slash", what)
	}
	return nil
}
