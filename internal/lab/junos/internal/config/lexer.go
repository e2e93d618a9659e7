package config

import "strings"

const syntaxError = "syntax error"

// Unknown follows Junos's own error where a real switch may know more.
const Unknown = " (the simulator does not know this word)"

// A Problem is what Junos says about a statement.
type Problem struct {
	Message string
	Warning bool
	Line    int    // in the loaded text, or 0
	Element string // the word at fault
	Path    string // such as "[edit system]", for a failed commit check
}

func (p *Problem) Error() string { return strings.TrimSuffix(p.Message+": "+p.Element, ": ") }

// A token is a word, a quoted string, or one of the marks { } [ ] and semicolon.
type token struct {
	text   string
	line   int
	quoted bool
}

const marks = "{}[];"

func (t token) is(mark string) bool { return !t.quoted && t.text == mark }

func (t token) isMark() bool { return !t.quoted && len(t.text) == 1 && strings.Contains(marks, t.text) }

func (t token) refuse(message string) *Problem {
	return &Problem{Message: message, Line: t.line, Element: t.text}
}

// tokenize splits text into tokens and drops its comments. It stops at a string or comment that has no end.
func tokenize(text string) (tokens []token, problem *Problem) {
	const space = " \t\r\n"
	for line := 1; text != ""; {
		size := 1
		switch first := text[:1]; {
		case strings.Contains(space, first):
		case first == "#":
			comment, _, _ := strings.Cut(text, "\n")
			size = len(comment)
		case strings.HasPrefix(text, "/*"):
			if size = strings.Index(text, "*/") + len("*/"); size < len("*/") {
				return tokens, token{text: "/*", line: line}.refuse("unterminated comment")
			}
		case first == `"`:
			var value string
			if value, size = unquote(text); size == 0 {
				return tokens, token{text: first, line: line}.refuse("unterminated string")
			}
			tokens = append(tokens, token{text: value, line: line, quoted: true})
		case strings.Contains(marks, first):
			tokens = append(tokens, token{text: first, line: line})
		default:
			if size = strings.IndexAny(text, space+marks+`"`); size < 0 {
				size = len(text)
			}
			tokens = append(tokens, token{text: text[:size], line: line})
		}
		line, text = line+strings.Count(text[:size], "\n"), text[size:]
	}
	return tokens, nil
}

// unquote reads the string that text starts with. Escapes stay as written, and a line break becomes one.
func unquote(text string) (value string, size int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return strings.ReplaceAll(text[1:i], "\n", `\n`), i + 1
		}
	}
	return "", 0
}
