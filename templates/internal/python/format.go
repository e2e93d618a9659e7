package python

import (
	"errors"
	"fmt"
	"strings"

	"goproxy/value"
)

func strFormat(format string, args value.Args) (any, error) {
	f := formatter{args: args}
	return f.expand(format, 0)
}

func strFormatMap(format string, mapping any) (any, error) {
	d, ok := mapping.(*value.Dict)
	if !ok {
		return nil, WrongType("a mapping", mapping)
	}
	return strFormat(format, value.Args{Keywords: d})
}

// formatter fills the fields of str.format.
type formatter struct {
	converter
	args      value.Args
	automatic int  // how many {} there have been
	numbered  bool // whether there has been a {0}
}

func (f *formatter) expand(format string, depth int) (string, error) {
	var out Builder
	for out.Err() == nil {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			out.Write(format)
			break
		}
		brace, rest := format[i:i+1], format[i+1:]
		out.Write(format[:i])
		if strings.HasPrefix(rest, brace) {
			out.Write(brace)
			format = rest[1:]
			continue
		}
		end := closing(rest, '{', '}')
		if brace == "}" || end < 0 {
			return "", fmt.Errorf("the format has a single '%s'", brace)
		}
		out.Add(f.field(rest[:end], depth))
		format = rest[end+1:]
	}
	return out.Text()
}

// field formats name[!conversion][:specification].
func (f *formatter) field(field string, depth int) (string, error) {
	if depth > 1 {
		return "", errors.New("the format's fields are nested too deeply")
	}
	c := cursor{field}
	v, err := f.argument(c.until(".[!:"))
	if err == nil {
		v, err = follow(v, &c)
	}
	if err == nil && c.take("!") != "" {
		v, err = f.convert(v, c.until(":"))
	}
	if err != nil {
		return "", err
	}
	if c.rest == "" {
		return Str(v)
	}
	if c.take(":") == "" {
		return "", fmt.Errorf("bad format field %.50q", field)
	}
	specification, err := f.expand(c.rest, depth+1)
	if err != nil {
		return "", err
	}
	return formatValue(v, specification)
}

func (f *formatter) argument(name string) (any, error) {
	position, numbered := fieldKey(name).(int)
	switch {
	case numbered:
		f.numbered = true
	case name == "":
		position = f.automatic
		f.automatic++
	default:
		if v, ok := f.args.Keywords.Lookup(name); ok {
			return v, nil
		}
		return nil, missingKey(name)
	}
	if f.numbered && f.automatic > 0 {
		return nil, errors.New("the format mixes {} with numbered fields")
	}
	if position >= len(f.args.Positional) {
		return nil, errors.New("not enough arguments for the format string")
	}
	return f.args.Positional[position], nil
}

// follow reads .name and [key], and looks them up as a template would.
func follow(v any, c *cursor) (any, error) {
	for mark := c.take(".["); mark != ""; mark = c.take(".[") {
		if err := Defined(v); err != nil {
			return nil, err
		}
		var key, next any
		var found bool
		if mark == "." {
			name := c.until(".[!:")
			key = name
			if next, found = Member(v, name); !found {
				next, found = element(v, name)
			}
		} else {
			key = fieldKey(c.until("]"))
			if c.take("]") == "" {
				return nil, errors.New("a format field has no closing ]")
			}
			next, found = Item(v, key)
		}
		if !found {
			return nil, Missing(v, key, false).Err()
		}
		v = next
	}
	return v, nil
}

// fieldKey reads digits as an integer, and anything else as a text.
func fieldKey(name string) any {
	c := cursor{name}
	if n, found := c.number(); found && c.rest == "" {
		return n
	}
	return name
}

// until reads up to the first of the marks, or to the end.
func (c *cursor) until(marks string) string {
	end := strings.IndexAny(c.rest, marks)
	if end < 0 {
		end = len(c.rest)
	}
	taken := c.rest[:end]
	c.rest = c.rest[end:]
	return taken
}
