package rows

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/job"
)

// Bounds on the text of an [Answer].
const (
	maxAnswerLines = 10
	maxAnswerLine  = 200 // characters
	widestRow      = 100 // a lone row that is wider gets a line for each value
)

// Answer is what one device has said in the columns that a table shows.
type Answer struct {
	// Digest covers all of it, so it is equal only for equal answers.
	Digest [sha256.Size]byte
	// Lines are the start of it, for people, and More counts the lines that are left out.
	Lines []string
	More  int
}

// Answer returns a device's answer.
func (t *Table) Answer(device string) (answer Answer) {
	digest, count := sha256.New(), 0
	var parts []string // of the row at hand
	t.read(device, func() {
		var keys []string
		parts = parts[:0]
		slices.SortFunc(t.filled, func(a, b *column) int { return a.place - b.place })
		for _, c := range t.filled {
			text := t.text(c)
			if c.place == 0 || c.name == deviceColumn || text == "" {
				continue
			}
			switch fmt.Fprintf(digest, "%d:%d:%s", c.place, len(text), text); {
			case c.isKey:
				keys = append(keys, text+": ")
			case t.fields == 1:
				parts = append(parts, text)
			default:
				parts = append(parts, c.name+"="+text)
			}
		}
		answer.add(strings.TrimSuffix(strings.Join(keys, "")+strings.Join(parts, ", "), ": "))
		count++
		fmt.Fprintln(digest)
	})
	if count == 1 && len(strings.Join(parts, ", ")) > widestRow && len(parts) > 1 && len(t.shown) == t.fields+1 {
		answer = Answer{}
		answer.add(strings.Join(parts, "\n"))
	}
	digest.Sum(answer.Digest[:0])
	return answer
}

func (a *Answer) add(text string) {
	for line := range strings.Lines(strings.Trim(text, "\n")) {
		if len(a.Lines) == maxAnswerLines {
			a.More++
		} else {
			a.Lines = append(a.Lines, job.Shorten(strings.TrimSuffix(line, "\n"), maxAnswerLine))
		}
	}
}
