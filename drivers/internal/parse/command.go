package parse

import (
	"fmt"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/value"
)

// HasControl reports whether a line holds what a terminal or another program
// may take for a key or the end of a line.
func HasControl(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool {
		return r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029')
	})
}

// Refuse returns a [*drivers.TextError] for a line of config text.
func Refuse(line int, format string, args ...any) error {
	return &drivers.TextError{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// Output returns what a command has printed as a value: its text, or its JSON model.
func Output(command, output string, encoding drivers.Encoding) (any, error) {
	if encoding == drivers.Text {
		return output, nil
	}
	model, err := value.ParseJSON(output)
	if err != nil {
		return nil, fmt.Errorf("the output of %q: %w", command, err)
	}
	return model, nil
}
