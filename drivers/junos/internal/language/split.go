package language

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// maxDepth is far above the nesting of any config.
const maxDepth = 64

// line is a line of config, with any further ones that its quotes and annotations span.
type line struct {
	drivers.Command
	tokens []token
}

// Split gives a command for each line that is more than a comment.
func (Syntax) Split(text string) ([]drivers.Command, error) {
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	lines, err := cut(text)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(lines, line.hasStatement)
	switch {
	case first < 0:
		return nil, nil
	case strings.ContainsAny(lines[first].Text[:1], "<{"):
		err = parse.Refuse(lines[first].Line, "config in XML or JSON is not supported; write it in braces or as set commands")
	case isSetVerb(lines[first].tokens[0].text):
		lines = slices.DeleteFunc(lines, func(l line) bool { return !l.hasStatement() })
		err = checkSet(lines)
	default:
		err = checkBraces(lines)
	}
	if err != nil {
		return nil, err
	}
	return value.Map(lines, func(l line) drivers.Command { return l.Command }), nil
}

func (l line) hasStatement() bool {
	return slices.ContainsFunc(l.tokens, func(t token) bool { return t.kind != annotation })
}

func checkCharacters(text string) error {
	at := strings.IndexFunc(text, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= utf8.RuneError && r <= 0xffff
	})
	if at < 0 {
		return nil
	}
	return &drivers.TextError{Line: 1 + strings.Count(text[:at], "\n"), Reason: "the line has a control character in it, or is not UTF-8"}
}

func cut(text string) (lines []line, _ error) {
	number, l := 1, line{}
	for t := range scan(text + "\n") {
		switch {
		case t.kind == unclosed:
			return nil, &drivers.TextError{Line: number, Reason: "a quote or a comment starts here and never ends"}
		case t.kind == newline && l.tokens != nil:
			l.Text = text[l.tokens[0].at:l.tokens[len(l.tokens)-1].end()]
			lines, l = append(lines, l), line{}
		case t.kind != newline && t.kind != comment:
			if l.tokens == nil {
				l.Line = number
			}
			l.tokens = append(l.tokens, t)
		}
		number += strings.Count(t.text, "\n")
	}
	return lines, nil
}

// checkBraces refuses text that was cut short, and sets each line's depth.
func checkBraces(lines []line) error {
	var open []line
	var unfinished *line
	for i, l := range lines {
		lines[i].Depth = len(open)
		for _, t := range l.tokens {
			switch {
			case t.is("{") && len(open) == maxDepth:
				return parse.Refuse(l.Line, "the config is nested more than %d deep", maxDepth)
			case t.is("{"):
				open, unfinished = append(open, l), nil
			case t.is("}") && len(open) == 0:
				return parse.Refuse(l.Line, "this } closes nothing")
			case t.is("}"):
				open, unfinished = open[:len(open)-1], nil
			case t.is(";"):
				unfinished = nil
			case t.kind != annotation && unfinished == nil:
				unfinished = &lines[i]
			}
		}
	}
	if len(open) > 0 {
		return parse.Refuse(open[len(open)-1].Line, "this { is never closed")
	}
	if unfinished != nil {
		return parse.Refuse(unfinished.Line, "this statement ends in neither ; nor {, and the text does not start with a set command")
	}
	return nil
}

// isSetVerb has the words by which NAPALM knows set commands.
func isSetVerb(word string) bool {
	return conftree.Choose("set|activate|deactivate|annotate|copy|delete|insert|protect|rename|unprotect|edit|top|wildcard", word) != ""
}

// checkSet lets through only commands that edit the candidate.
func checkSet(lines []line) error {
	edits := 0 // that an exit can surely return from
	for _, l := range lines {
		for i, t := range l.tokens {
			if t.is("{") || t.is("}") || t.is(";") && i < len(l.tokens)-1 || t.kind == word && strings.HasPrefix(t.text, "|") {
				return parse.Refuse(l.Line, "a set command cannot have %s outside quotes", t.text[:1])
			}
		}
		rest := l.tokens
		// top and up may go before any other command.
		for len(rest) > 0 && (rest[0].text == "top" || rest[0].text == "up" || strings.Trim(rest[0].text, "0123456789") == "") {
			rest, edits = rest[1:], 0
		}
		switch {
		case len(rest) == 0:
		case rest[0].text == "edit":
			edits++
		case rest[0].text == "exit" && len(rest) == 1 && edits > 0:
			edits--
		case !isSetVerb(rest[0].text):
			return parse.Refuse(l.Line, "the text is set commands, but this line does not edit the config; it must start with set, delete or the like")
		}
	}
	return nil
}

// IsSet reports whether the commands that Split gave are set commands.
func IsSet(commands []drivers.Command) bool {
	return len(commands) > 0 && isSetVerb(commands[0].Text[:until(commands[0].Text, marks+blanks+`"`)])
}

// Join returns the text of the commands that Split gave. Given only the first
// few, it closes the braces that they leave open.
func Join(commands []drivers.Command) string {
	var text strings.Builder
	depth := 0
	for _, command := range commands {
		text.WriteString(command.Text + "\n")
		for t := range scan(command.Text) {
			if t.is("{") {
				depth++
			} else if t.is("}") {
				depth--
			}
		}
	}
	return text.String() + strings.Repeat("}\n", max(depth, 0))
}
