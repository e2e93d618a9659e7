package filters

import (
	"context"
	"slices"

	"goproxy/templates/internal/python"
	"goproxy/value"
)

func (l *Library) jinjaFilters() map[string]Filter {
	return map[string]Filter{
		"abs":            Plain(python.Abs),
		"attr":           attr,
		"batch":          Lazy(Pure(batch)),
		"capitalize":     rewriting(python.Capitalize),
		"center":         printed(center),
		"count":          Plain(python.Len),
		"d":              Pure(orDefault),
		"default":        Pure(orDefault),
		"dictsort":       dictSort,
		"e":              Plain(escape),
		"escape":         Plain(escape),
		"filesizeformat": Pure(fileSize),
		"first":          first,
		"float":          Pure(toFloat),
		"forceescape":    Plain(escape),
		"format":         printed(format),
		"groupby":        groupBy,
		"indent":         Pure(indent),
		"int":            Pure(toInt),
		"items":          Lazy(Plain(dictItems)),
		"join":           join,
		"last":           last,
		"length":         Plain(python.Len),
		"list":           Plain(toList),
		"lower":          rewriting(python.Lower),
		"map":            Lazy(l.mapItems),
		"pprint":         Plain(Pretty),
		"random":         Varying(random),
		"reject":         Lazy(l.choosing(choice{keep: false})),
		"rejectattr":     Lazy(l.choosing(choice{keep: false, byAttribute: true})),
		"replace":        printed(replace),
		"reverse":        Plain(reverse),
		"round":          Pure(round),
		"safe":           Plain(python.Str),
		"select":         Lazy(l.choosing(choice{keep: true})),
		"selectattr":     Lazy(l.choosing(choice{keep: true, byAttribute: true})),
		"slice":          Lazy(Pure(columns)),
		"sort":           sortItems,
		"string":         Plain(python.Str),
		"striptags":      rewriting(stripTags),
		"sum":            sum,
		"title":          rewriting(title),
		"trim":           printed(python.Strip),
		"truncate":       Pure(truncate),
		"upper":          rewriting(python.Upper),
		"urlencode":      Plain(urlEncode),
		"urlize":         printed(urlize),
		"wordcount":      printed(wordCount),
		"wordwrap":       wordWrap,
		"xmlattr":        Pure(xmlAttributes),
	}
}

// Lazy marks a filter that is a generator in Jinja, and so is true even if it yields nothing.
func Lazy(filter Filter) Filter {
	return func(ctx context.Context, env Env, v any, args value.Args) (any, error) {
		result, err := filter(ctx, env, v, args)
		if err != nil {
			return nil, err
		}
		return python.Generated(result), nil
	}
}

// takingLists spares an extension the [python.EmptyGenerator], in its input and its arguments.
func takingLists(filter Filter) Filter {
	return func(ctx context.Context, env Env, v any, args value.Args) (any, error) {
		if slices.ContainsFunc(args.Positional, python.Is[python.EmptyGenerator]) {
			args.Positional = value.Map(args.Positional, python.Listed)
		}
		return filter(ctx, env, python.Listed(v), args)
	}
}

// Pure makes a filter that needs only its input and arguments.
func Pure[R any](f func(any, value.Args) (R, error)) Filter {
	return func(_ context.Context, _ Env, v any, args value.Args) (any, error) { return f(v, args) }
}

// Plain makes a filter that takes no arguments.
func Plain[R any](f func(any) (R, error)) Filter {
	return func(_ context.Context, _ Env, v any, args value.Args) (any, error) {
		if err := python.NoArguments(args); err != nil {
			return nil, err
		}
		return f(v)
	}
}

// printed makes a filter that works on its input as that prints.
func printed(f func(string, value.Args) (any, error)) Filter {
	return func(_ context.Context, _ Env, v any, args value.Args) (any, error) {
		text, err := python.Str(v)
		if err != nil {
			return nil, err
		}
		return f(text, args)
	}
}

// rewriting makes a filter from text to text that takes no arguments.
func rewriting(f func(string) string) Filter {
	return printed(func(text string, args value.Args) (any, error) {
		if err := python.NoArguments(args); err != nil {
			return nil, err
		}
		text = f(text)
		return text, value.CheckText(len(text))
	})
}
