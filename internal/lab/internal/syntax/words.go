// Package syntax has the words and lists that the simulated command lines read and print alike.
package syntax

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Abbreviates reports whether long starts with short, in any case.
func Abbreviates(short, long string) bool {
	return len(short) <= len(long) && strings.EqualFold(short, long[:len(short)])
}

// After returns the word that follows a keyword, or "".
func After(words []string, keyword string) string {
	if i := slices.Index(words, keyword); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// SkipWords returns a line from its word n on, with the spaces as they were typed.
func SkipWords(line string, n int) string {
	for range n {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		line = strings.TrimLeftFunc(line, func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.TrimLeftFunc(line, unicode.IsSpace)
}

// Expand returns each form of a pattern that has optional parts in [ brackets ], the shortest first.
func Expand(pattern string) []string {
	before, rest, found := strings.Cut(pattern, "[")
	if !found {
		return []string{pattern}
	}
	optional, after, _ := strings.Cut(rest, "]")
	return append(Expand(before+after), Expand(before+optional+after)...)
}

// ParseRange reads "7" or "7-9", of numbers that fit in so many bits.
func ParseRange(text string, bits int) (low, high uint64, ok bool) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	low, errLow := strconv.ParseUint(first, 10, bits)
	high, errHigh := strconv.ParseUint(last, 10, bits)
	return low, high, errLow == nil && errHigh == nil && low <= high
}

// UpOrDown returns the word for the state of a port.
func UpOrDown(up bool) string {
	if up {
		return "up"
	}
	return "down"
}
