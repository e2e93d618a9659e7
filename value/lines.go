package value

import "unicode/utf8"

// IsLineBreak reports whether a device, a terminal or Python may take r for the end of a line.
func IsLineBreak(r rune) bool {
	return '\n' <= r && r <= '\r' || '\x1c' <= r && r <= '\x1e' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// HasLineBreak reports whether a text has a character for which [IsLineBreak] holds.
func HasLineBreak(text string) bool {
	for _, r := range text {
		if (r < ' ' || r >= utf8.RuneSelf) && IsLineBreak(r) {
			return true
		}
	}
	return false
}
