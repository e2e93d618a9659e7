package config

import (
	"fmt"
	"iter"
	"strings"
)

// Commands splits typed text into commands, and yields each with its line number.
// It asks bodies how many texts ended by EOF follow a line, which depends on the mode
// that the earlier commands led to. A command whose EOF never comes has no input.
func Commands(text string, bodies func(line string) int) iter.Seq2[int, Command] {
	return func(yield func(int, Command) bool) {
		rest := strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
		for number := 1; rest != ""; number++ {
			var c Command
			c.Line, rest, _ = strings.Cut(rest, "\n")
			first := number
			if n := bodies(c.Line); n > 0 {
				if input := bodyLines(rest, n); len(input) < len(rest) {
					c.Input = &input
					_, rest, _ = strings.Cut(rest[len(input):], "\n")
					number += strings.Count(input, "\n") + 1
				}
			}
			if !yield(first, c) {
				return
			}
		}
	}
}

// Merge applies a config file, up to its "end". It stops at the first bad line.
func (c *Config) Merge(text string) error {
	e := c.Edit()
	e.Literal = true
	for number, command := range Commands(text, e.Bodies) {
		switch line := strings.TrimSpace(command.Line); line {
		case "end":
			return nil
		case "exit":
			e.Exit()
		default:
			if _, err := e.Apply(command); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	return nil
}
