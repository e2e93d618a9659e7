package parse

import (
	"fmt"
	"strings"
	"unicode"

	"goproxy/drivers"
	"goproxy/netconfig/conftree"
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

// Outputs runs commands one at a time, until one fails, and returns the [Output] of each that has run.
func Outputs(commands []string, encoding drivers.Encoding, run func(command string) (string, error)) (values []any, _ error) {
	for _, command := range commands {
		output, err := run(command)
		if err != nil {
			return values, err
		}
		v, err := Output(command, output, encoding)
		if err != nil {
			return values, err
		}
		values = append(values, v)
	}
	return values, nil
}

// Only returns the output of a request that had one command. It is empty after an error.
func Only[T any](outputs []T, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	return outputs[0], nil
}

// Stages returns the words of a command and of each filter after it. A line that could
// redirect its output, or start another command, has one stage and no words.
func Stages(line string) []conftree.Words {
	if HasControl(line) || strings.ContainsAny(line, "><;&`") || strings.Contains(line, "$(") {
		line = ""
	}
	return value.Map(strings.Split(line, "|"), conftree.Keywords)
}

// Option returns a keyword and its argument, to end a command with, or "" without an argument.
func Option(keyword, argument string) string {
	if argument == "" {
		return ""
	}
	return " " + keyword + " " + argument
}
