package saltfilters

import (
	"cmp"

	"goproxy/internal/pyregexp"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func regexFilters() family {
	return family{
		"regex_search":  withArgs(regexSearch),
		"regex_match":   withArgs(regexMatch),
		"regex_replace": withArgs(regexReplace),
		"regex_escape":  onText(func(text string) (string, error) { return bounded(pyregexp.Escape(text)) }),
	}
}

// compile reads the last arguments of a regex filter, and compiles its pattern.
func compile(pattern string, a *python.Arguments) (*pyregexp.Regexp, error) {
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
	return pyregexp.Compile(pattern, flags)
}

func regexSearch(v any, args value.Args) (any, error) {
	return findGroups((*pyregexp.Regexp).Search, v, args)
}

func regexMatch(v any, args value.Args) (any, error) {
	return findGroups((*pyregexp.Regexp).Match, v, args)
}

// findGroups returns the tuple of a match's groups, or None.
func findGroups(find func(*pyregexp.Regexp, string) (*pyregexp.Match, error), v any, args value.Args) (any, error) {
	a := python.Read(args)
	re, err := compile(a.Text("rgx"), &a)
	text, textErr := asText(v)
	if err = cmp.Or(err, textErr); err != nil {
		return nil, err
	}
	match, err := find(re, text)
	if match == nil {
		return nil, err
	}
	return match.Groups(), nil
}

func regexReplace(v any, args value.Args) (string, error) {
	a := python.Read(args)
	pattern, template := a.Text("rgx"), a.Text("val")
	re, err := compile(pattern, &a)
	text, textErr := asText(v)
	if err = cmp.Or(err, textErr); err != nil {
		return "", err
	}
	replaced, _, err := re.Replace(text, template, 0)
	return replaced, err
}
