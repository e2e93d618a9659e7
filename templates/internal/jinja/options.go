package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"goproxy/value"
)

// Options are Jinja's settings. The zero value is Salt's default.
type Options struct {
	AllowUndefined      bool // undefined values are empty and false, not errors
	TrimBlocks          bool // drop the newline after a statement
	LStripBlocks        bool // drop the indentation before a statement
	KeepTrailingNewline bool // keep the last newline of each file
	InStack             bool // salt is also named __salt__, as in a pillar stack

	NewlineSequence            string // "\n" if empty
	BlockStart, BlockEnd       string // "{%" and "%}" if empty
	VariableStart, VariableEnd string // "{{" and "}}" if empty
	CommentStart, CommentEnd   string // "{#" and "#}" if empty
	LineStatementPrefix        string // none if empty
	LineCommentPrefix          string // none if empty
}

// With returns the options changed by settings that have the names of Salt's jinja_env.
// As in Salt, case does not matter and unknown names are ignored.
func (o Options) With(settings *value.Dict) (Options, error) {
	for key, v := range settings.All() {
		name := strings.ToLower(value.Str(key))
		switch field := o.field(name).(type) {
		case *bool:
			*field = value.Truth(v)
		case *string:
			text, ok := v.(string)
			if !ok && v != nil {
				return Options{}, fmt.Errorf("%s must be a string, not %s", name, value.TypeName(v))
			}
			*field = text
		}
	}
	return o, o.syntax().validate()
}

func (o *Options) field(name string) any {
	return map[string]any{
		"trim_blocks":           &o.TrimBlocks,
		"lstrip_blocks":         &o.LStripBlocks,
		"keep_trailing_newline": &o.KeepTrailingNewline,
		"newline_sequence":      &o.NewlineSequence,
		"block_start_string":    &o.BlockStart,
		"block_end_string":      &o.BlockEnd,
		"variable_start_string": &o.VariableStart,
		"variable_end_string":   &o.VariableEnd,
		"comment_start_string":  &o.CommentStart,
		"comment_end_string":    &o.CommentEnd,
		"line_statement_prefix": &o.LineStatementPrefix,
		"line_comment_prefix":   &o.LineCommentPrefix,
	}[name]
}

// syntax returns what compiling depends on, with the defaults filled in.
func (o Options) syntax() Options {
	o.AllowUndefined = false
	o.NewlineSequence = cmp.Or(o.NewlineSequence, "\n")
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	return o
}

func (o Options) validate() error {
	if o.NewlineSequence != "\n" && o.NewlineSequence != "\r\n" && o.NewlineSequence != "\r" {
		return fmt.Errorf(`newline_sequence must be "\n", "\r\n" or "\r", not %s`, value.Repr(o.NewlineSequence))
	}
	if o.BlockStart == o.VariableStart || o.BlockStart == o.CommentStart || o.VariableStart == o.CommentStart {
		return errors.New("block_start_string, variable_start_string and comment_start_string must differ")
	}
	return nil
}

// header is a line such as `#jinja2: {"trim_blocks": true}`, with which a file sets the
// options for its own render. It is the first line, or follows a line of renderers.
type header struct {
	line     int    // 0 if the file has none
	settings string // JSON
	rest     string // the file without this line
}

func findHeader(text string) header {
	before, line := "", 1
	if strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!/") {
		before, line = text[:strings.IndexByte(text, '\n')+1], 2
	}
	after, found := strings.CutPrefix(text[len(before):], "#jinja2:")
	settings, after, _ := strings.Cut(after, "\n")
	if !found || strings.TrimSpace(settings) == "" {
		return header{}
	}
	return header{line: line, settings: settings, rest: before + after}
}
