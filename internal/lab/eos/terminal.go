package eos

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// The keys that do not stand for themselves.
const (
	keyInterrupt = 0x03 // Ctrl-C
	keyKill      = 0x15 // Ctrl-U
	keyQuote     = 0x16 // Ctrl-V
	keyDelete    = 0x7f
)

const (
	// maxTypedLine is what a Linux terminal holds. Further keys are lost.
	maxTypedLine = 4095
	// promptPause follows output that looks like a prompt, since a packet may end anywhere.
	promptPause = 10 * time.Millisecond
)

// An inputKind is what a line is read for.
type inputKind int

const (
	commandInput inputKind = iota // ? asks for help, and a tab is not text
	textInput
	secretInput // not echoed
)

// A terminal echoes, edits, wraps and pages. A failed write shows as a failed read.
type terminal struct {
	in            *bufio.Reader
	out           *bufio.Writer
	width, length int // a length of 0 turns paging off
	afterReturn   bool
}

func newTerminal(stream io.ReadWriter, width, length int) *terminal {
	return &terminal{in: bufio.NewReader(stream), out: bufio.NewWriter(stream), width: cmp.Or(width, 80), length: length}
}

func (t *terminal) print(text string) {
	_, _ = t.out.WriteString(strings.ReplaceAll(text, "\n", "\r\n"))
}

// key returns the next key, with any way to end a line as "\n".
func (t *terminal) key() (byte, error) {
	if t.in.Buffered() == 0 {
		_ = t.out.Flush()
	}
	key, err := t.in.ReadByte()
	isSecondHalf := key == '\n' && t.afterReturn
	t.afterReturn = key == '\r'
	switch {
	case isSecondHalf:
		return t.key()
	case key == '\r':
		return '\n', err
	}
	return key, err
}

func (t *terminal) readLine(prompt string, kind inputKind) (string, error) {
	t.print(prompt)
	var line []byte
	echo := func(text string) {
		if kind != secretInput {
			t.print(text)
		}
	}
	for quoted := false; ; {
		key, err := t.key()
		isPlain := key >= ' ' && key != keyDelete && (key != '?' || kind != commandInput) || key == '\t' && kind != commandInput
		switch {
		case err != nil:
			return "", err
		case (quoted || isPlain) && len(line) < maxTypedLine:
			line = append(line, key)
			echo(string([]byte{key}))
			if kind == commandInput && (len(prompt)+len(line))%t.width == 0 {
				echo(" \r")
			}
		case key == '\n':
			t.print("\n")
			return string(line), t.out.Flush()
		case key == keyQuote && kind == textInput:
			echo("^\b")
		case key == '?':
			echo("?\n  <cr>\n\n" + prompt + string(line))
		case key == keyInterrupt, key == keyKill:
			line = nil
			echo("\n" + prompt)
		case (key == keyDelete || key == '\b') && len(line) > 0:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
			echo("\b \b")
		}
		quoted = key == keyQuote && !quoted
	}
}

// page prints output, and after each full screen waits for a key.
func (t *terminal) page(output string) error {
	shown := 0
	for line := range strings.Lines(output) {
		if shown++; t.length > 1 && shown >= t.length {
			t.print(" --More-- ")
			key, err := t.key()
			if t.print("\r\x1b[K"); err != nil || key == 'q' {
				return err
			}
			shown = 1
		}
		line = strings.TrimSuffix(line, "\n")
		if t.print(line); strings.HasSuffix(line, "#") || strings.HasSuffix(line, ">") {
			_ = t.out.Flush()
			time.Sleep(promptPause)
		}
		t.print("\n")
	}
	return nil
}
