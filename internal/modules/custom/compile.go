package custom

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// compiler runs the top level of files, each once.
type compiler struct {
	library starlark.StringDict
	done    map[string]*compiled // by full path; nil while the file is being run
	loaded  loadedFiles
}

type compiled struct {
	globals starlark.StringDict
	err     error
}

// globals returns the frozen globals of a file.
func (c *compiler) globals(ctx context.Context, files *tree.Snapshot, file tree.File) (starlark.StringDict, error) {
	result, started := c.done[file.FullPath]
	if !started {
		c.loaded[files] = append(c.loaded[files], file)
		c.done[file.FullPath], result = nil, &compiled{}
		result.globals, result.err = c.execute(ctx, files, file)
		c.done[file.FullPath] = result
	}
	if result == nil {
		return nil, errors.New("the files load each other")
	}
	return result.globals, result.err
}

func (c *compiler) execute(ctx context.Context, files *tree.Snapshot, file tree.File) (starlark.StringDict, error) {
	top := templates.Position{File: file.Path, Line: 1}
	if len(file.Text) > MaxSource {
		return nil, &templates.Error{Position: top, Err: &value.LimitError{Limit: "size of a Starlark file, in bytes", Max: MaxSource}}
	}
	program, err := c.parse(file)
	if err != nil {
		return nil, sourceError(file, err)
	}
	run := newCall(ctx, nil)
	run.thread.Load = func(_ *starlark.Thread, name string) (starlark.StringDict, error) {
		if !strings.HasPrefix(name, "salt://") {
			name = "salt://" + path.Join(path.Dir(file.Name), name)
		}
		helper, err := files.Open(file.Env, name)
		if err != nil {
			return nil, err
		}
		return c.globals(ctx, files, helper)
	}
	globals, err := program.Init(run.thread, c.library)
	if err != nil {
		return nil, run.locate(err)
	}
	for _, name := range globals.Keys() {
		// Freezing would never end on some values.
		if err := (&sizer{closures: true}).add(globals[name], 0); err != nil {
			return nil, &templates.Error{Position: top, Err: fmt.Errorf("the global '%s': %w", name, err)}
		}
	}
	globals.Freeze()
	return globals, nil
}

func (c *compiler) parse(file tree.File) (*starlark.Program, error) {
	dialect := syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	parsed, err := dialect.Parse(file.Path, file.Text, 0)
	if err != nil {
		return nil, err
	}
	parsed.Stmts = rewriteBlock(parsed.Stmts)
	return starlark.FileProgram(parsed, c.library.Has)
}

// sourceError gives a file's first mistake the form of our other errors.
func sourceError(file tree.File, err error) error {
	if mistakes, ok := errors.AsType[resolve.ErrorList](err); ok {
		return &templates.Error{Position: positionOf(mistakes[0].Pos), Err: errors.New(mistakes[0].Msg)}
	}
	mistake, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	at, lines := positionOf(mistake.Pos), strings.Split(file.Text, "\n")
	return &templates.Error{Position: at, Err: errors.New(mistake.Msg + portingHint(lines[max(0, min(at.Line, len(lines))-1)]))}
}

// portingHint says what to write for the Python on a line that does not parse.
func portingHint(line string) string {
	for _, hint := range [...]struct{ pattern, text string }{
		{`^\s*(import|from)\s`, "there is no import: json, re, math and log are always there, and load() reads other files"},
		{`^\s*(try|except|finally|raise)\b`, "there are no exceptions: test beforehand, and call fail(message) to give up"},
		{`\sis\s`, "write == for 'is', and != for 'is not'"},
		{`\bf["']`, "there are no f-strings: use format() or %"},
	} {
		if regexp.MustCompile(hint.pattern).MatchString(line) {
			return "; " + hint.text
		}
	}
	return ""
}

func positionOf(at syntax.Position) templates.Position {
	return templates.Position{File: at.Filename(), Line: int(at.Line)}
}
