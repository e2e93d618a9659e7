package language

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goproxy/internal/lazy"
	"goproxy/netconfig/conftree"
)

// Pipeline is an operational command and its filters. Over NETCONF, Junos
// ignores the filters that work on text, so they are applied here.
type Pipeline struct {
	// Command is what the device is to run.
	Command string
	filters []filter
}

type filter func(lines []string) []string

// Reads accepts show commands and their like.
func (Syntax) Reads(command string) bool {
	pipeline, err := ParsePipeline(command)
	return err == nil && pipeline.Reads()
}

// Reads reports whether the command surely changes nothing.
func (p Pipeline) Reads() bool {
	words := conftree.Words(strings.Fields(p.Command))
	return !strings.ContainsAny(p.Command, ";`") && words.Like("sh/ow|ping|traceroute", "file list|show")
}

var stage = lazy.Regexp(`(?:\\["\\]|"(?:\\.|[^"\\])*"|[^|])+`)

// ParsePipeline reads a command. It refuses a filter that writes, such as save.
func ParsePipeline(command string) (Pipeline, error) {
	stages := stage().FindAllString(command, -1)
	if strings.ContainsFunc(command, unicode.IsControl) || len(stages) == 0 {
		return Pipeline{}, errors.New("a command must be a single line of text")
	}
	p := Pipeline{Command: strings.TrimSpace(stages[0])}
	for _, text := range stages[1:] {
		text = strings.TrimSpace(text)
		name, argument, _ := strings.Cut(text, " ")
		switch {
		case name == "no-more":
		case (name == "display" || name == "compare") && !strings.Contains(argument, "|"):
			p.Command += " | " + text
		default:
			f, err := newFilter(name, strings.Trim(strings.TrimSpace(argument), `"`))
			if err != nil {
				return Pipeline{}, fmt.Errorf("the filter '%s' %w", name, err)
			}
			p.filters = append(p.filters, f)
		}
	}
	if strings.Contains(stages[0], "|") && strings.Count(stages[0], `"`)%2 != 0 {
		return Pipeline{}, errors.New("a quote is never closed")
	}
	return p, nil
}

func newFilter(name, argument string) (filter, error) {
	switch name {
	case "count":
		return func(lines []string) []string { return []string{fmt.Sprintf("Count: %d lines", len(lines))} }, nil
	case "match", "except", "find":
		pattern, err := regexp.Compile("(?i)" + argument)
		if err != nil {
			return nil, fmt.Errorf("has a bad pattern: %w", err)
		}
		return func(lines []string) []string { return search(lines, name, pattern) }, nil
	case "last", "trim":
		n, err := strconv.Atoi(argument)
		if err != nil || n < 0 {
			return nil, errors.New("needs a number")
		}
		return func(lines []string) []string { return shorten(lines, name, n) }, nil
	}
	return nil, errors.New("is not one of compare, count, display, except, find, last, match, no-more and trim")
}

func search(lines []string, name string, pattern *regexp.Regexp) []string {
	if name != "find" {
		return slices.DeleteFunc(lines, func(line string) bool { return pattern.MatchString(line) == (name == "except") })
	}
	if i := slices.IndexFunc(lines, pattern.MatchString); i >= 0 {
		return lines[i:]
	}
	return []string{"", "Pattern not found"}
}

func shorten(lines []string, name string, n int) []string {
	if name == "last" {
		return lines[max(len(lines)-n, 0):]
	}
	for i, line := range lines {
		characters := []rune(line)
		lines[i] = string(characters[min(n, len(characters)):])
	}
	return lines
}

// Filter applies the filters to the command's output, in order.
func (p Pipeline) Filter(output string) string {
	if p.filters == nil {
		return output
	}
	var lines []string
	for line := range strings.Lines(output) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	for _, f := range p.filters {
		lines = f(lines)
	}
	return strings.Join(lines, "\n")
}
