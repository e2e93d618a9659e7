package sshcli

import (
	"fmt"
	"strings"
	"unicode"

	"goproxy/drivers"
)

// maxLine is just under what a Linux terminal holds. It cuts a longer line short.
const maxLine = 4000

// keysFor returns the keys that enter a line. A question mark would ask for help and
// a tab complete a word, unless Ctrl-V comes first.
func keysFor(line string) string {
	const quote = "\x16"
	return strings.ReplaceAll(strings.ReplaceAll(line, "?", quote+"?"), "\t", quote+"\t") + "\n"
}

// checkTypable refuses a batch in which any line would not arrive as text.
func (d Dialect) checkTypable(commands []drivers.Command) error {
	for _, command := range commands {
		if flaw := d.flawOf(command.Text); flaw != "" {
			return reject(command, "it "+flaw)
		}
		if command.HasBody {
			if _, _, err := d.frame(command); err != nil {
				return err
			}
		}
		for i, line := range strings.Split(command.Body, "\n") {
			if flaw := d.flawOf(line); flaw != "" {
				return reject(command, fmt.Sprintf("line %d of its text %s", i+1, flaw))
			}
		}
	}
	return nil
}

func (d Dialect) flawOf(line string) string {
	switch {
	case len(line) > d.maxLine:
		return fmt.Sprintf("is longer than the %d bytes that can be typed over SSH", d.maxLine)
	case strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return "holds a control character, which over SSH would act as a key"
	}
	return ""
}

func reject(command drivers.Command, reason string) error {
	return &drivers.Rejection{Command: drivers.Command{Text: command.Text, Line: command.Line}, Reason: reason}
}
