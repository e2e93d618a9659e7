package tree

import (
	"errors"
	"fmt"

	"goproxy/value"
)

// maxBinary is the size of a file that is no text and whose bytes are kept. Firmware images lie in trees too.
const maxBinary = 8 << 20

// notTextError reports a file that is not text.
type notTextError struct {
	shown   string
	cause   *value.SyntaxError
	content string // empty above maxBinary
}

func newNotText(shown string, cause *value.SyntaxError, raw []byte) error {
	e := &notTextError{shown: shown, cause: cause}
	if len(raw) <= maxBinary {
		e.content = string(raw)
	}
	return e
}

func (e *notTextError) Error() string {
	return fmt.Sprintf("%s:%d: %s", e.shown, max(e.cause.Line, 1), e.cause.Message)
}

// ReadAny is [Snapshot.Read], but the Text of a file that is no text is its bytes. Such a file has no FullPath.
func (s *Snapshot) ReadAny(env, name string) (File, error) {
	file, err := s.Read(env, name)
	switch binary, is := errors.AsType[*notTextError](err); {
	case !is:
		return file, err
	case binary.content == "":
		return file, fmt.Errorf("%s: %w", binary.shown, &value.LimitError{Limit: "size of a file that is not text, in bytes", Max: maxBinary})
	default:
		return File{Env: env, Name: name, Path: binary.shown, Text: binary.content}, nil
	}
}
