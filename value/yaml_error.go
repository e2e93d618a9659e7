package value

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// failure is what stopped the parser.
type failure struct {
	problem string
	at      mark // where it stopped
	start   mark // where the construct that it was reading began
}

// failureOf recovers the position of an error. The library's message gives only
// the line before the start of the enclosing block, which may be hundreds of
// lines from the fault, so the position is read from the decoder's private
// state. Should that change, errors fall back to line 1, and tests fail.
func failureOf(decoder *yaml.Decoder, err error) *failure {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	state := field(reflect.ValueOf(decoder), "parser")
	if strings.HasPrefix(problem, unknownAnchor) {
		return &failure{problem: unknownAnchor, at: markOf(field(state, "event", "start_mark"))}
	}
	return &failure{
		problem: problem,
		at:      markOf(field(state, "parser", "problem_mark")),
		start:   markOf(field(state, "parser", "context_mark")),
	}
}

const (
	// unknownAnchor starts the one message of the library's that quotes its input.
	unknownAnchor = "unknown anchor"
	// secondDocument is a problem for Salt only.
	secondDocument = "second document"
)

func field(v reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		v = v.FieldByName(name)
	}
	return v
}

func markOf(v reflect.Value) mark {
	line, column := field(v, "line"), field(v, "column")
	if !line.CanInt() || !column.CanInt() {
		return mark{}
	}
	return mark{line: int(line.Int()), column: int(column.Int())}
}

// explain turns a failure into an error that says what to change.
func (f *failure) explain(text string) error {
	if strings.HasPrefix(f.problem, "exceeded max depth") {
		return limitError(f.at.line+1, tooDeep())
	}
	at := f.culprit()
	line, r := at.in(text)
	if space, found := structuralFalseSpace(line); found {
		return falseSpaceError(at.line+1, space)
	}
	if f.problem == "mapping values are not allowed in this context" && at.line > 0 {
		// The line before may have been meant as a key, and been read as the start of a text.
		previous, _ := mark{line: at.line - 1}.in(text)
		if space, found := structuralFalseSpace(previous); found {
			return falseSpaceError(at.line, space)
		}
	}
	end := cursor{rest: strings.TrimRight(text, "\r\n")}
	end.seek(mark{line: math.MaxInt})
	lastLine := end.at.line + 1
	return syntaxError(min(at.line+1, lastLine), cmp.Or(f.advice(line, r, lastLine), "invalid YAML: "+f.problem))
}

// culprit is where to look: for something that was left open, where it began.
func (f *failure) culprit() mark {
	switch f.problem {
	case "could not find expected ':'", "found unexpected end of stream", "found unexpected document indicator",
		"did not find expected ',' or ']'", "did not find expected ',' or '}'":
		return f.start
	}
	return f.at
}

// advice words the problem, given the line and character at fault. It is empty for rare problems.
func (f *failure) advice(line string, r rune, lastLine int) string {
	const tab = "a tab is used as indentation or after '-'; YAML allows only spaces there"
	switch f.problem {
	case "found a tab character that violates indentation", "found a tab character where an indentation space is expected":
		return tab
	case "found character that cannot start any token":
		if r == '\t' {
			return tab
		}
		return "a value cannot start with '@', '`' or '%'; quote it, or look for a '{% %}' that was not rendered"
	case "mapping values are not allowed in this context":
		return "a ': ' is not allowed here; quote a value that holds one, or check this line's indentation and the colon on the line before"
	case "could not find expected ':'":
		return "expected 'key: value'; a colon or the space after it is missing, or the line is indented too little"
	case "block sequence entries are not allowed in this context":
		return "a list cannot start here; put the '- ' on a line of its own, or quote the value"
	case "did not find expected key", "did not find expected '-' indicator", "did not find expected <document start>":
		return f.misfit(line)
	case "did not find expected ',' or ']'":
		return fmt.Sprintf("the '[' on this line is not closed: expected ',' or ']' on line %d", min(f.at.line+1, lastLine))
	case "did not find expected ',' or '}'":
		return fmt.Sprintf("the '{' on this line is not closed: expected ',' or '}' on line %d", min(f.at.line+1, lastLine))
	case "did not find expected node content":
		return "a value is missing; look for a bracket that is not closed or a stray comma, or quote a value that starts with punctuation"
	case "found unexpected end of stream", "found unexpected document indicator":
		return "a quote that opens on this line is not closed"
	case "found unknown escape character", "did not find expected hexdecimal number", "found invalid Unicode character escape code":
		return "a backslash inside double quotes starts no valid escape; double it, or use single quotes"
	case secondDocument:
		return "a second document starts here, but a file may hold only one; remove the '---'"
	case unknownAnchor:
		return "'*' starts an alias, but no anchor of that name comes before it; quote a value that starts with '*'"
	case "did not find expected alphabetic or numeric character":
		return "'*' and '&' start an alias or an anchor; quote a value that starts with one"
	case "did not find expected comment or line break":
		return "'|' and '>' start a block of text, which begins on the next line; quote a value that starts with one"
	case "found undefined tag handle", "did not find expected tag URI", "did not find expected whitespace or line break", "did not find URI escaped octet":
		return "'!' starts a YAML tag; quote a value that starts with '!'"
	}
	return ""
}

// misfit explains something that continues neither a mapping nor a list.
func (f *failure) misfit(line string) string {
	if indent := len(line) - len(strings.TrimLeft(line, " ")); f.at.column > indent {
		return "text follows a closing quote or bracket; quote the whole value, or look for a quote left open above"
	}
	return "this line does not fit the lines above; check its indentation, and that keys and '- ' items are not mixed at one level"
}
