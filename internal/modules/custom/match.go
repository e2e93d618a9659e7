package custom

import (
	"errors"

	"go.starlark.net/starlark"

	"goproxy/internal/pyregexp"
)

// matchSize is about how much memory a match object takes.
const matchSize = 1024

type match struct {
	*pyregexp.Match
	re *pyregexp.Regexp
}

// captures is what findall gives for one match.
func captures(m match) starlark.Value {
	if m.re.NumGroups() > 1 {
		return m.groups(starlark.String(""))
	}
	return m.group(m.re.NumGroups(), starlark.String(""))
}

func (m match) group(n int, fallback starlark.Value) starlark.Value {
	if text, tookPart := m.Group(n); tookPart {
		return starlark.String(text)
	}
	return fallback
}

func (m match) groups(fallback starlark.Value) (all starlark.Tuple) {
	for n := range m.re.NumGroups() {
		all = append(all, m.group(n+1, fallback))
	}
	return all
}

// method makes a method that tells something of each group that it is given, by number or name.
func (m match) method(name string, of func(n int) starlark.Value) starlark.Value {
	return native(name, func(_ *call, args arguments) (starlark.Value, error) {
		var results starlark.Tuple
		for _, which := range args.positional {
			n, err := m.number(which)
			if err != nil {
				return nil, err
			}
			results = append(results, of(n))
		}
		switch len(results) {
		case 0:
			return of(0), nil
		case 1:
			return results[0], nil
		}
		return results, nil
	})
}

func (m match) number(which starlark.Value) (int, error) {
	if n, err := starlark.AsInt32(which); err == nil && n >= 0 && n <= m.re.NumGroups() {
		return n, nil
	}
	for n := range m.re.NumGroups() {
		if name := m.re.GroupName(n + 1); name != "" && which == starlark.String(name) {
			return n + 1, nil
		}
	}
	return 0, errors.New("no such group")
}

// matchObject is Python's, but its offsets count bytes, as Starlark's strings do.
func matchObject(m match) starlark.Value {
	span := func(n int) starlark.Tuple {
		start, end := m.Span(n)
		return starlark.Tuple{starlark.MakeInt(start), starlark.MakeInt(end)}
	}
	return namespace("match", starlark.StringDict{
		"group": m.method("group", func(n int) starlark.Value { return m.group(n, starlark.None) }),
		"span":  m.method("span", func(n int) starlark.Value { return span(n) }),
		"start": m.method("start", func(n int) starlark.Value { return span(n)[0] }),
		"end":   m.method("end", func(n int) starlark.Value { return span(n)[1] }),
		"groups": native("groups", func(_ *call, args arguments) (starlark.Value, error) {
			var fallback starlark.Value = starlark.None
			err := args.unpack("default?", &fallback)
			return m.groups(fallback), err
		}),
		"groupdict": native("groupdict", func(_ *call, args arguments) (starlark.Value, error) {
			named := starlark.NewDict(0)
			for n := range m.re.NumGroups() {
				if name := m.re.GroupName(n + 1); name != "" {
					_ = named.SetKey(starlark.String(name), m.group(n+1, starlark.None)) // a string is a valid key
				}
			}
			return named, args.unpack()
		}),
	})
}
