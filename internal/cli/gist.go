package cli

import (
	"slices"
	"strings"

	"goproxy/internal/lazy"
)

// gap stands in a gist for the top of a section that the diff does not show.
const gap = " ..."

// gistOfDiff returns a unified diff's changed lines, each under the sections that
// it is in. Positions and other context go, since they differ between devices that
// get the same change. Where a hunk does not reach up to the section's top, its
// context is all that tells one section from another, and stays.
func gistOfDiff(diff string) (gist []string) {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(diff, "\r\n", "\n"), "\n"), "\n")
	if !slices.ContainsFunc(lines, isHunkHeader) {
		return lines
	}
	var (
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
			gist, above = append(gist, above...), nil
		}
	}
	return gist
}

func isHunkHeader(line string) bool { return strings.HasPrefix(line, "@@") }

// depthOf returns how far a diff's line is indented, after its mark.
func depthOf(line string) int { return len(line[1:]) - len(strings.TrimLeft(line[1:], " ")) }

// changedLines counts the lines that a gist adds or removes.
func changedLines(gist string) int {
	return strings.Count("\n"+gist, "\n+") + strings.Count("\n"+gist, "\n-")
}

// maxCause is how much of a cause the summary shows, in characters.
const maxCause = 300

var (
	addressPattern = lazy.Regexp(`(\[[0-9a-fA-F:.]+\]|[\w-]+(\.[\w-]+)*\.\d+):\d+\b|\b\d+(\.\d+){3}\b`)
	wordPattern    = lazy.Regexp(`[\pL\pN_]+([.-][\pL\pN_]+)*`)
)

// oneLine returns a cause on one line of bounded length.
func oneLine(cause string) string {
	text := []rune(strings.Join(strings.Fields(cause), " "))
	if len(text) > maxCause {
		return string(text[:maxCause]) + "..."
	}
	return string(text)
}

// gistOfCause returns a cause without what names its device.
func gistOfCause(cause, device string) string {
	return wordPattern().ReplaceAllStringFunc(addressPattern().ReplaceAllString(cause, "ADDRESS"), func(word string) string {
		if domain, ok := strings.CutPrefix(word, device); ok && (domain == "" || domain[0] == '.') {
			return "ID" + domain
		}
		return word
	})
}
