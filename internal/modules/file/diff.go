package file

import (
	"strings"
	"unicode/utf8"

	"goproxy/internal/textedit"
)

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
	return textedit.DiffTexts(before, after)
}

func looksLikeText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}
