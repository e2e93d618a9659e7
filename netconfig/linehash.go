package netconfig

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
)

// lineHashBytes keeps the journal small, and a chance match out of the question.
const lineHashBytes = 8

// expectedLines returns a hash of each line that a diff may show at any point of an edit.
func (h *Handle) expectedLines(l load, p plan) []string {
	var hashes []string
	for line := range changedLines(p.estimator.Diff(p.running, p.Proposed)) {
		hashes = append(hashes, h.hashLine(line))
	}
	// The text may take a section away, as with "no NAME", only to build it again.
	takenAway := map[string]bool{}
	for _, text := range l.texts {
		var path []string
		for _, command := range text {
			words := tidy(command.Text)
			path = append(path[:min(command.Depth, len(path))], words)
			hashes = append(hashes, h.hashLine("+"+strings.Join(path, "\n")))
			if takenAway[path[0]] {
				hashes = append(hashes, h.hashLine("-"+strings.Join(path, "\n")))
			}
			if _, subject, _ := strings.Cut(words, " "); len(path) == 1 {
				takenAway[subject] = true
			}
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// sortLines counts the lines of a diff that are among the expected, and those that are not.
func (h *Handle) sortLines(diff string, expected []string) (ours, others int) {
	for line := range changedLines(diff) {
		if _, found := slices.BinarySearch(expected, h.hashLine(line)); found {
			ours++
		} else {
			others++
		}
	}
	if diff != "" && ours == 0 {
		others = max(others, 1) // a diff in a form that is not understood
	}
	return ours, others
}

// hashLine is keyed, so that the journal cannot be used to try passwords.
func (h *Handle) hashLine(line string) string {
	mac := hmac.New(sha256.New, []byte("journal "+h.options.Key))
	mac.Write([]byte(line))
	return hex.EncodeToString(mac.Sum(nil)[:lineHashBytes])
}

// changedLines yields each line that a diff adds or removes, as its sign followed
// by the sections that it is in and the line itself.
func changedLines(diff string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var (
			path    []string
			indents []int
		)
		for line := range strings.Lines(diff) {
			sign, text := line[:1], line[1:]
			if sign != "+" && sign != "-" {
				sign, text = "", line
			}
			if tidy(text) == "" {
				continue
			}
			indent := len(text) - len(strings.TrimLeft(text, " "))
			depth, _ := slices.BinarySearch(indents, indent)
			path, indents = append(path[:depth], tidy(text)), append(indents[:depth], indent)
			if sign != "" && !yield(sign+strings.Join(path, "\n")) {
				return
			}
		}
	}
}

func tidy(line string) string { return strings.Join(strings.Fields(line), " ") }
