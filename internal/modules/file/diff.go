package file

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"goproxy/internal/textedit"
)

// maxExactLines is the longest file whose diff pairs lines exactly as Salt's
// does. That takes quadratic time, so longer ones get an ordinary diff.
const maxExactLines = 3000

// diff returns a unified diff without file names.
func diff(before, after string) string {
	switch wasText, isText := looksLikeText(before), looksLikeText(after); {
	case !wasText && !isText:
		return "Replace binary file"
	case !wasText:
		return "Replace binary file with text file"
	case !isText:
		return "Replace text file with binary file"
	}
	from, to := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	if max(len(from), len(to)) > maxExactLines {
		return udiff.Unified("", "", before, after)
	}
	return textedit.Diff(from, to)
}

func looksLikeText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}
