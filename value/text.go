package value

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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
		return decodeUTF16(data[2:], binary.LittleEndian)
	case strings.HasPrefix(text, "\xfe\xff"):
		return decodeUTF16(data[2:], binary.BigEndian)
	}
	if err := checkUTF8(text); err != nil {
		return "", err
	}
	return strings.TrimPrefix(text, byteOrderMark), nil
}

func decodeUTF16(data []byte, order binary.ByteOrder) (string, error) {
	var text strings.Builder
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	if len(data) > 0 {
		return "", syntaxError(lineAt(text.String(), text.Len()), "the text is not valid UTF-16; save the file as UTF-8")
	}
	return text.String(), nil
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
