package saltfilters

import (
	"cmp"
	"context"

	"goproxy/internal/cputime"
	"goproxy/internal/pyregexp"
	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

const (
	// longSubject is the length of text from which a search may leave much memory in its pattern.
	longSubject = 1 << 10
	// What a compiled pattern counts for in the cache: in itself, and for each byte.
	patternSize, patternByteSize = 32 << 10, 256
)

// patterns keeps compiled patterns, as compiling one costs many times what a short search does.
type patterns struct {
	cache engine.Cache[patternKey, *pyregexp.Regexp]
}

type patternKey struct {
	text  string
	flags pyregexp.Flags
}

func (k patternKey) compile() (*pyregexp.Regexp, error) { return pyregexp.Compile(k.text, k.flags) }

func regexFilters() family {
	p := &patterns{}
	return family{
		"regex_search":  searching(filters.Pure(p.search)),
		"regex_match":   searching(filters.Pure(p.match)),
		"regex_replace": searching(filters.Pure(p.replace)),
		"regex_escape":  on(python.AsText, func(text string) (string, error) { return bounded(pyregexp.Escape(text)) }),
	}
}

// searching makes a filter account for its time in regular expressions, whose work no steps count.
func searching(filter filters.Filter) filters.Filter {
	return func(ctx context.Context, env filters.Env, v any, args value.Args) (result any, _ error) {
		used, err := cputime.Of(func() (err error) {
			result, err = filter(ctx, env, v, args)
			return err
		})
		if err == nil && env.Searched != nil {
			err = env.Searched(used)
		}
		return result, err
	}
}

// compile reads the last arguments of a regex filter, and compiles its pattern.
func (p *patterns) compile(pattern, text string, a *python.Arguments) (*pyregexp.Regexp, error) {
	var flags pyregexp.Flags
	if a.BoolOr("ignorecase", false) {
		flags |= pyregexp.IgnoreCase
	}
	if a.BoolOr("multiline", false) {
		flags |= pyregexp.Multiline
	}
	if err := a.Done(); err != nil {
		return nil, err
	}
	key := patternKey{pattern, flags}
	if len(text) >= longSubject {
		return key.compile()
	}
	return p.cache.Get(key, patternSize+patternByteSize*len(pattern), patternKey.compile)
}

func (p *patterns) search(v any, args value.Args) (any, error) {
	return p.findGroups((*pyregexp.Regexp).Search, v, args)
}

func (p *patterns) match(v any, args value.Args) (any, error) {
	return p.findGroups((*pyregexp.Regexp).Match, v, args)
}

// findGroups returns the tuple of a match's groups, or None.
func (p *patterns) findGroups(find func(*pyregexp.Regexp, string) (*pyregexp.Match, error), v any, args value.Args) (any, error) {
	a := python.Read(args)
	text, textErr := python.AsText(v)
	re, err := p.compile(a.Text("rgx"), text, &a)
	if err = cmp.Or(err, textErr); err != nil {
		return nil, err
	}
	match, err := find(re, text)
	if match == nil {
		return nil, err
	}
	return match.Groups(), nil
}

func (p *patterns) replace(v any, args value.Args) (string, error) {
	a := python.Read(args)
	pattern, template := a.Text("rgx"), a.Text("val")
	text, textErr := python.AsText(v)
	re, err := p.compile(pattern, text, &a)
	if err = cmp.Or(err, textErr); err != nil {
		return "", err
	}
	replaced, _, err := re.Replace(text, template, 0)
	return replaced, err
}
