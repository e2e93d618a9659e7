package tree

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/internal/lazy"
)

// ErrConflict marks a file that still has the markers of a merge conflict.
var ErrConflict = errors.New("this is the marker of a merge conflict; resolve the conflict and remove its markers")

var (
	conflictStart = lazy.Regexp(`^<{7} [^<>]`)
	conflictEnd   = lazy.Regexp(`^>{7} [^<>]`)
	// With one of git's own labels, a marker is one even if the others have been removed.
	loneMarker = lazy.Regexp(`^(<{7} (HEAD|ours|Updated upstream)|>{7} (theirs|Stashed changes|origin/\S+|[0-9a-f]{7,64}( \(.*)?))\s*$`)
)

// CheckConflicts returns an [ErrConflict] with the line of the first marker in a
// text. The rows of one sign that banners have are none.
func CheckConflicts(shown, text string) error {
	if !strings.Contains(text, "<<<<<<< ") && !strings.Contains(text, ">>>>>>> ") {
		return nil
	}
	number, start, divided := 0, 0, false
	for line := range strings.Lines(text) {
		switch number++; {
		case divided && conflictEnd().MatchString(line):
			return fmt.Errorf("%s:%d: %w", shown, start, ErrConflict)
		case loneMarker().MatchString(line):
			return fmt.Errorf("%s:%d: %w", shown, number, ErrConflict)
		case conflictStart().MatchString(line) && !strings.HasSuffix(strings.TrimSpace(line), ">>"):
			start, divided = number, false
		case start > 0 && strings.TrimRight(line, " \t\r\n") == "=======":
			divided = true
		}
	}
	return nil
}
