package custom

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"goproxy/internal/cputime"
	"goproxy/internal/pyregexp"
	"goproxy/value"
)

// stepTime is how much matching counts as one step. How long a match takes
// cannot be told from its input.
const stepTime = 150 * time.Nanosecond

// patternMethod is a method of a compiled pattern, and a function of the module
// that takes the pattern first.
type patternMethod func(*call, *pyregexp.Regexp, arguments) (starlark.Value, error)

func patternMethods() map[string]patternMethod {
	return map[string]patternMethod{
		"search": matcher((*pyregexp.Regexp).Search), "match": matcher((*pyregexp.Regexp).Match),
		"fullmatch": matcher((*pyregexp.Regexp).FullMatch),
		"findall":   finder(captures), "finditer": finder(matchObject), "sub": substitute, "split": split,
	}
}

func regexpModule() starlark.Value {
	members := starlark.StringDict{
		"compile": native("compile", compilePattern),
		"escape": native("escape", func(_ *call, args arguments) (starlark.Value, error) {
			var text string
			err := args.unpack("pattern", &text)
			return starlark.String(pyregexp.Escape(text)), err
		}),
	}
	for names, flag := range map[string]pyregexp.Flags{
		"I IGNORECASE": pyregexp.IgnoreCase, "M MULTILINE": pyregexp.Multiline, "S DOTALL": pyregexp.DotAll,
		"X VERBOSE": pyregexp.Verbose, "A ASCII": pyregexp.ASCII,
	} {
		for name := range strings.FieldsSeq(names) {
			members[name] = starlark.MakeInt(int(flag))
		}
	}
	for name, method := range patternMethods() {
		members[name] = native(name, timed(func(c *call, args arguments) (starlark.Value, error) {
			own, rest := cutPattern(args)
			re, err := readPattern(own)
			if err != nil {
				return nil, err
			}
			return method(c, re, rest)
		}))
	}
	return namespace("re", members)
}

// cutPattern parts the pattern and its flags from a function's other arguments.
func cutPattern(args arguments) (own, rest arguments) {
	flagsAt := 2
	switch args.function {
	case "split":
		flagsAt = 3
	case "sub":
		flagsAt = 4
	}
	own.function, rest.function = args.function, args.function
	for i, v := range args.positional {
		if i == 0 || i == flagsAt {
			own.positional = append(own.positional, v)
		} else {
			rest.positional = append(rest.positional, v)
		}
	}
	for _, pair := range args.keywords {
		if pair[0] == starlark.String("flags") || pair[0] == starlark.String("pattern") {
			own.keywords = append(own.keywords, pair)
		} else {
			rest.keywords = append(rest.keywords, pair)
		}
	}
	return own, rest
}

func readPattern(args arguments) (*pyregexp.Regexp, error) {
	var (
		pattern string
		flags   int
	)
	if err := args.unpack("pattern", &pattern, "flags?", &flags); err != nil {
		return nil, err
	}
	return pyregexp.Compile(pattern, pyregexp.Flags(flags))
}

func compilePattern(c *call, args arguments) (starlark.Value, error) {
	re, err := readPattern(args)
	if err != nil {
		return nil, err
	}
	members := starlark.StringDict{"pattern": starlark.String(re.String())}
	for name, method := range patternMethods() {
		members[name] = native(name, timed(func(c *call, args arguments) (starlark.Value, error) { return method(c, re, args) }))
	}
	return namespace("pattern", members), c.allocate(bytesPerStep * (outsideCost + len(re.String())))
}

func timed(run func(*call, arguments) (starlark.Value, error)) func(*call, arguments) (starlark.Value, error) {
	return func(c *call, args arguments) (starlark.Value, error) {
		var result starlark.Value
		used, err := cputime.Of(func() (err error) {
			result, err = run(c, args)
			return err
		})
		if err != nil {
			return nil, err
		}
		return result, c.step(int(used / stepTime))
	}
}

func matcher(find func(*pyregexp.Regexp, string) (*pyregexp.Match, error)) patternMethod {
	return func(c *call, re *pyregexp.Regexp, args arguments) (starlark.Value, error) {
		var text string
		if err := args.unpack("string", &text); err != nil {
			return nil, err
		}
		m, err := find(re, text)
		if m == nil {
			return starlark.None, err
		}
		return matchObject(match{m, re}), c.allocate(matchSize)
	}
}

func finder(present func(match) starlark.Value) patternMethod {
	return func(c *call, re *pyregexp.Regexp, args arguments) (starlark.Value, error) {
		var text string
		if err := args.unpack("string", &text); err != nil {
			return nil, err
		}
		matches, err := re.FindAll(text)
		found := make([]starlark.Value, len(matches))
		for i, m := range matches {
			if err := c.allocate(matchSize); err != nil {
				return nil, err
			}
			found[i] = present(match{m, re})
		}
		return starlark.NewList(found), err
	}
}

func substitute(c *call, re *pyregexp.Regexp, args arguments) (starlark.Value, error) {
	var (
		replacement starlark.Value
		text        string
		count       int
	)
	if err := args.unpack("repl", &replacement, "string", &text, "count?", &count); err != nil {
		return nil, err
	}
	if template, isText := replacement.(starlark.String); isText {
		replaced, _, err := re.Replace(text, string(template), count)
		if err != nil {
			return nil, err
		}
		return starlark.String(replaced), c.allocate(len(replaced))
	}
	matches, err := re.FindAll(text)
	if count > 0 {
		matches = matches[:min(count, len(matches))]
	}
	var replaced strings.Builder
	done := 0
	for _, m := range matches {
		result, err := starlark.Call(c.thread, replacement, starlark.Tuple{matchObject(match{m, re})}, nil)
		if err != nil {
			return nil, err
		}
		piece, isText := starlark.AsString(result)
		switch {
		case !isText:
			return nil, fmt.Errorf("sub: the replacement must be a string, not %s", result.Type())
		case replaced.Len()+len(piece) > MaxValue:
			return nil, tooLarge()
		}
		start, end := m.Span(0)
		replaced.WriteString(text[done:start] + piece)
		done = end
	}
	return starlark.String(replaced.String() + text[done:]), errors.Join(err, c.allocate(replaced.Len()))
}

func split(c *call, re *pyregexp.Regexp, args arguments) (starlark.Value, error) {
	var (
		text  string
		count int
	)
	if err := args.unpack("string", &text, "maxsplit?", &count); err != nil {
		return nil, err
	}
	parts, err := re.Split(text, count)
	if err != nil {
		return nil, err
	}
	return c.toStarlark(value.NewList(parts...), 0)
}
