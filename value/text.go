package value

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// SyntaxError reports text that cannot be read. Its message may name a key, but
// never quotes a value, which might be a password.
type SyntaxError struct {
	Line    int // from 1
	Message string
	Err     error // the [*LimitError], if the text went past a limit
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func (e *SyntaxError) Unwrap() error { return e.Err }

func syntaxError(line int, message string) error {
	return &SyntaxError{Line: line, Message: message}
}

func limitError(line int, limit *LimitError) error {
	return &SyntaxError{Line: line, Message: limit.Error(), Err: limit}
}

// DecodeText returns the text of a file. It drops a byte order mark, and decodes
// UTF-16 that has one. Anything else must be UTF-8, or the error is a [*SyntaxError].
func DecodeText(data []byte) (string, error) {
	text := string(data)
	switch {
	case strings.HasPrefix(text, "\xff\xfe\x00\x00"), strings.HasPrefix(text, "\x00\x00\xfe\xff"):
		return "", syntaxError(1, "the file is in UTF-32; save it as UTF-8")
	case strings.HasPrefix(text, "\xff\xfe"):
		return decodeUTF16(text[2:], unicode.LittleEndian)
	case strings.HasPrefix(text, "\xfe\xff"):
		return decodeUTF16(text[2:], unicode.BigEndian)
	}
	if err := checkUTF8(text); err != nil {
		return "", err
	}
	return strings.TrimPrefix(text, byteOrderMark), nil
}

func decodeUTF16(data string, order unicode.Endianness) (string, error) {
	codec := unicode.UTF16(order, unicode.IgnoreBOM)
	// The decoder has no errors: it puts U+FFFD for what is damaged, which then encodes differently.
	text, _ := codec.NewDecoder().String(data)
	if again, _ := codec.NewEncoder().String(text); again != data {
		sound, _, _ := strings.Cut(text, "\ufffd")
		return "", syntaxError(lineAt(text, len(sound)), "the text is not valid UTF-16; save the file as UTF-8")
	}
	return text, nil
}

func checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return syntaxError(lineAt(text, offset), "the text is not valid UTF-8; save the file as UTF-8")
		}
		offset += size
	}
}

// lineAt returns the number of the line that holds the byte at offset.
func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}
