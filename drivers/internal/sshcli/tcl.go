package sshcli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

// tclPiece is how much escaped text goes on a line. Older releases of IOS take 254 characters.
const tclPiece = 220

var tclChannel = lazy.Regexp(`^file\w+$`)

// WriteFile makes text the content of a file such as flash:name, through tclsh. The text
// may hold any bytes, and no error quotes it. After an error the file may hold a part of it.
func (c *Client) WriteFile(ctx context.Context, path, text string) error {
	if c.dialect.tclOpen == nil {
		return drivers.NotSent(errors.New("this platform has no tclsh to write a file with"))
	}
	_, err := drivers.TappedOne(ctx, drivers.Command{Text: "tclsh: write " + path, Body: text, HasBody: true}, drivers.Text, func() (string, error) {
		return "", c.use(ctx, func(ctx context.Context, sh *shell) error { return sh.writeFile(ctx, path, text) })
	})
	return err
}

func (sh *shell) writeFile(ctx context.Context, path, text string) (err error) {
	defer func() { sh.dirty = sh.dirty || err != nil }()
	refusal := func(output string) error {
		reason, _, _ := strings.Cut(output, "\n") // the rest is a trace, which quotes the command
		return reject(drivers.Command{Text: "tclsh"}, fmt.Sprintf("cannot write %s: %s", path, reason))
	}
	exec := sh.prompt
	if output, err := sh.tcl(ctx, "tclsh"); err != nil {
		return err
	} else if sh.prompt == exec {
		return refusal(strings.TrimLeft(output, "^%\n "))
	}
	if output, err := sh.tcl(ctx, "set fl ["+sh.dialect.tclOpen(path)+"]"); err != nil {
		return err
	} else if output != "" && !tclChannel().MatchString(output) {
		return refusal(output)
	}
	for _, line := range append(tclPuts(text), "close $fl") {
		if output, err := sh.tcl(ctx, line); err != nil {
			return err
		} else if output != "" {
			return refusal(output)
		}
	}
	_, err = sh.tcl(ctx, "tclquit")
	sh.dirty = sh.dirty || sh.prompt != exec
	return err
}

// tcl enters a line whose output cannot imitate a prompt. Tcl would not take the comment that proves one.
func (sh *shell) tcl(ctx context.Context, line string) (string, error) {
	r, err := sh.enter(ctx, line, expectation{trusted: true})
	return strings.TrimSpace(r.output), err
}

// tclPuts returns the commands that write text to the channel fl, each on one line.
func tclPuts(text string) []string {
	var lines []string
	for text != "" {
		var piece strings.Builder
		for ; text != "" && piece.Len() < tclPiece; text = text[1:] {
			piece.WriteString(tclEscaped(text[:1]))
		}
		lines = append(lines, `puts -nonewline $fl "`+piece.String()+`"`)
	}
	return lines
}

// tclEscaped returns text for use between double quotes, with nothing in it that Tcl or
// the terminal would act on. It uses octal, since Tcl 8.3 reads any number of digits after \x.
func tclEscaped(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			escaped.WriteString(`\n`)
		case b < ' ' || b > '~' || strings.IndexByte(`"$[]{}\?|;`, b) >= 0:
			fmt.Fprintf(&escaped, `\%03o`, b)
		default:
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
