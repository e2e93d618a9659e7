package custom

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"goproxy/value"
)

// library returns what every file has without loading it.
func library() starlark.StringDict {
	all := starlark.StringDict{
		"json": namespace("json", starlark.StringDict{"dumps": native("dumps", dumps), "loads": native("loads", loads)}),
		"re":   regexpModule(),
		"math": math.Module,
		"log": namespace("log", starlark.StringDict{
			"debug": logger(slog.LevelDebug), "info": logger(slog.LevelInfo), "warning": logger(slog.LevelWarn),
			"error": logger(slog.LevelError), "critical": logger(slog.LevelError), "exception": logger(slog.LevelError),
		}),
		"isinstance": native("isinstance", isInstance),
		"sum":        native("sum", sum),
	}
	maps.Copy(all, hooks())
	return all
}

func namespace(name string, members starlark.StringDict) starlark.Value {
	return &starlarkstruct.Module{Name: name, Members: members}
}

// arguments are those of one call of a native function.
type arguments struct {
	function   string
	positional starlark.Tuple
	keywords   []starlark.Tuple
}

func (a arguments) unpack(pairs ...any) error {
	return starlark.UnpackArgs(a.function, a.positional, a.keywords, pairs...)
}

func native(name string, run func(*call, arguments) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return run(callOf(thread), arguments{name, args, kwargs})
	})
}

func dumps(c *call, args arguments) (starlark.Value, error) {
	const maxIndent = 8
	var (
		object starlark.Value
		indent = -1
		style  = value.JSONStyle{ASCII: true}
	)
	if err := args.unpack("obj", &object, "indent??", &indent, "sort_keys?", &style.SortKeys, "ensure_ascii?", &style.ASCII); err != nil {
		return nil, err
	}
	if indent >= 0 {
		style.Multiline, style.Indent = true, strings.Repeat(" ", min(indent, maxIndent))
	}
	data, err := c.export(object)
	if err != nil {
		return nil, err
	}
	text, err := value.FormatJSON(data, style)
	if err != nil {
		return nil, err
	}
	return starlark.String(text), c.step(len(text) / elementSize)
}

func loads(c *call, args arguments) (starlark.Value, error) {
	var text string
	if err := args.unpack("s", &text); err != nil {
		return nil, err
	}
	elements := strings.Count(text, ",")
	if err := cmp.Or(c.allocate(2*elementSize*elements), c.step(len(text)/elementSize)); err != nil {
		return nil, err
	}
	data, err := value.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	return c.toStarlark(data, 0)
}

// logger is a method of Python's loggers, which fills in its message as % does.
func logger(level slog.Level) starlark.Value {
	return native("log", func(c *call, args arguments) (starlark.Value, error) {
		if len(args.positional) == 0 {
			return nil, errors.New("log: the message is missing")
		}
		message, values := args.positional[0], args.positional[1:]
		if len(values) > 0 {
			var err error
			if message, err = c.evaluate(syntax.PERCENT, message, values); err != nil {
				return nil, err
			}
		}
		text, isText := starlark.AsString(message)
		if !isText {
			text = message.String()
		}
		c.log(level, text)
		return starlark.None, c.step(outsideCost)
	})
}

func isInstance(_ *call, args arguments) (starlark.Value, error) {
	var object, types starlark.Value
	if err := args.unpack("object", &object, "types", &types); err != nil {
		return nil, err
	}
	choices, several := types.(starlark.Tuple)
	if !several {
		choices = starlark.Tuple{types}
	}
	var names []string
	for _, choice := range choices {
		constructor, ok := choice.(*starlark.Builtin)
		if !ok {
			return nil, errors.New("isinstance: a type is one of str, bytes, int, float, bool, list, tuple, dict and set")
		}
		names = append(names, constructor.Name())
	}
	own := strings.Replace(object.Type(), "string", "str", 1)
	return starlark.Bool(slices.Contains(names, own) || own == "bool" && slices.Contains(names, "int")), nil
}

func sum(c *call, args arguments) (total starlark.Value, err error) {
	var items starlark.Iterable
	total = starlark.MakeInt(0)
	if err := args.unpack("iterable", &items, "start?", &total); err != nil {
		return nil, err
	}
	for item := range starlark.Elements(items) {
		if total, err = c.evaluate(syntax.PLUS, total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}
