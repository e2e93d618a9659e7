package job

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits on what the history keeps of why and where a job ran, in characters.
const (
	MaxComment = 500
	maxTarget  = 1000
)

// CheckComment returns why a text cannot be a job's comment, if it cannot.
func CheckComment(comment string) error {
	switch {
	case !utf8.ValidString(comment):
		return errors.New("a comment must be UTF-8")
	case utf8.RuneCountInString(comment) > MaxComment:
		return fmt.Errorf("a comment may have at most %d characters", MaxComment)
	}
	return nil
}

// describe returns a target as the history shows it: its ids, and then its expression.
func (t Target) describe() string {
	parts := FoldIDs(t.IDs)
	if t.Expr != "" {
		parts = append(parts, t.Expr)
	}
	return strings.Join(parts, ", ")
}

// Shorten cuts a text to at most some characters, of which the last are then dots.
func Shorten(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-len("...")]) + "..."
}
