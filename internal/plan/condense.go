package plan

import (
	"slices"
	"strings"

	"goproxy/internal/lazy"
)

// gap stands in a condensed diff for the top of a section that the diff does not show.
const gap = " ..."

// CondenseDiff returns a unified diff's changed lines, each under the sections that
// it is in. Positions and other context go, since they differ between devices that
// get the same change. Where a hunk does not reach up to the section's top, its
// context is all that tells one section from another, and stays.
func CondenseDiff(diff string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(diff, "\r\n", "\n"), "\n"), "\n")
	if !slices.ContainsFunc(lines, isHunkHeader) {
		return strings.Join(lines, "\n")
	}
	var (
		kept   []string
		above  []string // the context that the next change would be under
		rooted bool     // the hunk has had a line that is in no section
	)
	for _, line := range lines {
		if isHunkHeader(line) {
			above, rooted = []string{gap}, false
			continue
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if rooted = rooted || depthOf(line) == 0; rooted {
			above = slices.DeleteFunc(above, func(context string) bool { return depthOf(context) >= depthOf(line) })
		}
		if above = append(above, line); line[0] != ' ' {
			kept, above = append(kept, above...), nil
		}
	}
	return strings.Join(kept, "\n")
}

func isHunkHeader(line string) bool { return strings.HasPrefix(line, "@@") }

// depthOf returns how far a diff's line is indented, after its mark.
func depthOf(line string) int { return len(line[1:]) - len(strings.TrimLeft(line[1:], " ")) }

var (
	addressPattern = lazy.Regexp(`(\[[0-9a-fA-F:.]+\]|[\w-]+(\.[\w-]+)*\.\d+):\d+\b|\b\d+(\.\d+){3}\b`)
	wordPattern    = lazy.Regexp(`[\pL\pN_]+([.-][\pL\pN_]+)*`)
)

// commonCause returns a cause without the device's id and addresses.
func commonCause(cause, device string) string {
	return wordPattern().ReplaceAllStringFunc(addressPattern().ReplaceAllString(cause, "ADDRESS"), func(word string) string {
		if domain, ok := strings.CutPrefix(word, device); ok && (domain == "" || domain[0] == '.') {
			return "ID" + domain
		}
		return word
	})
}
