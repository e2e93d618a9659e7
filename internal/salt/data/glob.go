package data

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Glob reports whether all of text matches pattern, heeding case, as Python's
// fnmatch does: * crosses slashes and dots, [!a-z] is a negated class, a
// backslash is an ordinary character, and no pattern is malformed.
func Glob(pattern, text string) bool {
	// Only the latest star ever needs to take more text.
	var starPattern, starText string
	starred := false
	for text != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, starPattern, starText, starred = rest, rest, text, true
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		if rest, ok := matchRune(pattern, r); ok {
			pattern, text = rest, text[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(starText)
		starText = starText[size:]
		pattern, text = starPattern, starText
	}
	return strings.Trim(pattern, "*") == ""
}

// IsGlob reports whether pattern may match anything but itself.
func IsGlob(pattern string) bool {
	return strings.ContainsAny(pattern, "*?[")
}

// Filter returns the names that match pattern, in their order.
func Filter(names []string, pattern string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Glob(pattern, name) })
}

// matchRune matches r against the first element of pattern, and returns the rest.
func matchRune(pattern string, r rune) (rest string, ok bool) {
	if pattern == "" {
		return "", false
	}
	first, size := utf8.DecodeRuneInString(pattern)
	rest = pattern[size:]
	if first == '[' {
		class, negated := strings.CutPrefix(rest, "!")
		// A bracket that comes first is a member, and does not close the class.
		if end := strings.IndexByte(class[min(1, len(class)):], ']') + 1; end > 0 {
			return class[end+1:], inClass(class[:end], r) != negated
		}
	}
	return rest, first == '?' || first == r
}

func inClass(class string, r rune) bool {
	for class != "" {
		low, size := utf8.DecodeRuneInString(class)
		high := low
		if class = class[size:]; len(class) > 1 && class[0] == '-' {
			high, size = utf8.DecodeRuneInString(class[1:])
			class = class[1+size:]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
