package textedit

import (
	"errors"
	"strings"

	"goproxy/value"
)

// Why a [Block] cannot be put in, in Salt's words.
var (
	ErrUnterminated = errors.New("Unterminated marked block. End of file reached before marker_end.") //nolint:revive,staticcheck // Salt's words
	ErrNoMarkers    = errors.New("Cannot edit marked block. Markers were not found in file.")         //nolint:revive,staticcheck // Salt's words
)

// Block replaces what lies between each line that holds Start and the next End
// on a later line.
type Block struct {
	Start, End string
	// Content runs straight into End, so it usually ends in a newline.
	Content string
	// Fallback adds the markers and the content if there is no such block.
	Fallback Fallback
}

// Apply returns text with the content in every block.
func (b Block) Apply(text string) (string, error) {
	var (
		edited        strings.Builder
		inside, found bool
	)
	content := strings.ReplaceAll(b.Content, "\r\n", "\n")
	closing := func(end string) string { return content + strings.TrimRight(end, "\r\n") + "\n" }
	for line := range strings.Lines(text) {
		opens := strings.Contains(line, b.Start)
		if opens || !inside {
			inside = opens
			edited.WriteString(line)
		} else if at := strings.Index(line, b.End); at >= 0 {
			inside, found = false, true
			edited.WriteString(closing(line[at:]))
		}
		if edited.Len() > value.MaxText {
			return "", &value.LimitError{Limit: "size of an edited text in bytes", Max: value.MaxText}
		}
	}
	switch {
	case inside:
		return "", ErrUnterminated
	case found:
		return edited.String(), nil
	case b.Fallback == Nowhere:
		return "", ErrNoMarkers
	}
	return b.Fallback.add(text, b.Start+"\n"+closing(b.End)), nil
}
