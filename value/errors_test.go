package value_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/value"
)

func TestYAMLErrorsNameTheLineAndTheCauseButNoValue(t *testing.T) {
	above := "proxy:\n" + strings.Repeat("  # note\n", 8) + "  host: sw1\n"
	for line, cause := range map[string]string{
		"\tpasswd: s3cret":         "a tab",
		"  passwd: s3cret: x":      "a ': ' is not allowed here",
		"  passwd: 's3cret":        "not closed",
		"  passwd: [s3cret":        "the '[' on this line is not closed",
		"  passwd: *s3cret":        "'*' starts an alias",
		"  passwd: !s3cret":        "'!' starts a YAML tag",
		"  passwd: @s3cret":        "cannot start with '@'",
		`  passwd: "\s3cret"`:      "a backslash",
		"  passwd: 's3'cret":       "text follows a closing quote",
		"  passwd: s3cret\xe9":     "not valid UTF-8",
		"  passwd: s3cret\x1b":     "U+001B",
		"  passwd:\u00a0s3cret":    "non-breaking space",
		"\u00a0\u00a0user: s3cret": "non-breaking space",
		"  passwd: {{ s3cret }}":   "not rendered",
		"  host: s3cret":           "the key 'host' is repeated",
		" passwd: s3cret":          "indentation",
		"  nets: [2001:db8::, a]":  "quote a value that ends in one",
		"--- s3cret":               "a second document",
	} {
		_, err := value.ParseYAML(above + line + "\n")
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "line 11: ") || !strings.Contains(got, cause) || strings.Contains(got, "s3cret") {
			t.Errorf("%q gave %q, want line 11 and %q", line, got, cause)
		}
	}
}

func TestValuesThatChangeMeaningAreWarnedOf(t *testing.T) {
	doc, err := value.ReadYAML("community: 65000:10\nversions:\n  - '4.30'\n  - 4.30\nmask: 0x10\npassword: 0123\nnote: ! uplink\nmode: 0644\n")
	if err != nil {
		t.Fatal(err)
	}
	want := []value.Warning{
		{Line: 1, Message: "65000:10 is read as the base 60 number 3900010; quote it to keep it as written"},
		{Line: 4, Message: "4.30 is read as the number 4.3; quote it to keep it as written"},
		{Line: 6, Message: "this value is read as a number, which prints differently; quote it to keep it as written"},
		{Line: 7, Message: "YAML drops the '!' at the start of this value; quote the value to keep it"},
	}
	if diff := cmp.Diff(want, doc.Warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
	if got := []int{doc.Line("versions"), doc.Line("versions", 1), doc.Line("mask", "absent")}; !cmp.Equal(got, []int{2, 4, 5}) {
		t.Errorf("the lines are %v", got)
	}
}

func TestDecodeText(t *testing.T) {
	for saved, want := range map[string]string{
		"a: é": "a: é", "\ufeffa: é": "a: é", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\xd8\x3d\xde\x00": "a😀",
		"a\n\xe9":                     "line 2: the text is not valid UTF-8; save the file as UTF-8",
		"\xff\xfea\x00b":              "line 1: the text is not valid UTF-16; save the file as UTF-8",
		"\xff\xfe\n\x00\x3d\xd8a\x00": "line 2: the text is not valid UTF-16; save the file as UTF-8",
		"\xff\xfe\xfd\xff":            "\ufffd",
		"\xff\xfe\x00\x00":            "line 1: the file is in UTF-32; save it as UTF-8",
	} {
		got, err := value.DecodeText([]byte(saved))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", saved, got, want)
		}
	}
}

// doubling returns YAML in which each level holds the one before twice.
func doubling(levels int, first, format string) string {
	text := "a0: &a0 " + first + "\n"
	for i := range levels {
		text += fmt.Sprintf("a%[1]d: &a%[1]d "+format+"\n", i+1, i)
	}
	return text
}

type excess struct {
	name, limit, text string
	parse             func(string) (any, error)
}

func excesses() []excess {
	const deep, many = "nesting depth", "number of elements in a value"
	yaml, json := value.ParseYAML, value.ParseJSON
	return []excess{
		{"YAML brackets", deep, strings.Repeat("[", 100_000), yaml},
		{"YAML dashes", deep, strings.Repeat("- ", 5000) + "a", yaml},
		{"YAML alias depth", deep, doubling(300, "a", "[*a%[2]d]"), yaml},
		{"YAML alias width", many, doubling(60, "a", "[*a%[2]d, *a%[2]d]"), yaml},
		{"YAML merges", many, doubling(60, "{a: 1}", "{<<: *a%[2]d, b%[2]d: *a%[2]d}"), yaml},
		{"YAML items", "number of keys and items in a YAML text", strings.Repeat("- a\n", value.MaxYAMLMarks+1), yaml},
		{"YAML size", "size of a YAML text in bytes", strings.Repeat("a", value.MaxYAMLSize+1), yaml},
		{"YAML digits", "number of digits in an integer", strings.Repeat("1:", 5000) + "1", yaml},
		{"JSON brackets", deep, strings.Repeat("[", 100_000), json},
		{"JSON items", many, "[" + strings.Repeat("0,", value.MaxNodes) + "0]", json},
		{"JSON digits", "number of digits in an integer", strings.Repeat("1", value.MaxDigits+1), json},
	}
}

func TestTextsPastALimitAreRefused(t *testing.T) {
	for _, e := range excesses() {
		_, err := e.parse(e.text)
		if limit, ok := errors.AsType[*value.LimitError](err); !ok || limit.Limit != e.limit {
			t.Errorf("%s gave %v, want the limit on the %s", e.name, err, e.limit)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, e := range excesses() {
		b.Run(e.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.parse(e.text); err == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	}
}

func TestAValueThatHoldsItselfIsALimit(t *testing.T) {
	loop, twin := &value.List{}, &value.List{}
	loop.Append(loop, loop)
	twin.Append(twin, twin)
	for name, walk := range map[string]func() error{
		"Equal":      func() error { value.Equal(loop, twin); return nil },
		"Compare":    func() error { _, err := value.Compare(loop, twin); return err },
		"Clone":      func() error { value.Clone(loop); return nil },
		"FormatJSON": func() error { _, err := value.FormatJSON(loop, value.JSONStyle{}); return err },
	} {
		err := func() (err error) {
			defer value.Recover(&err)
			return walk()
		}()
		if !errors.As(err, new(*value.LimitError)) {
			t.Errorf("%s gave %v, want a limit", name, err)
		}
	}
}

func TestBind(t *testing.T) {
	closed := value.Params{value.Required("a"), value.Optional("b", value.NewList())}
	open := value.Params{value.Required("a"), value.Rest("args"), value.Optional("b", 2), value.Extra("kwargs")}
	for _, c := range []struct {
		params     value.Params
		positional []any
		keywords   *value.Dict
		want       string
	}{
		{closed, []any{1}, nil, "(1, [], (), {})"},
		{closed, nil, value.NewDict("b", nil, "a", 1), "(1, None, (), {})"},
		{closed, nil, nil, "the argument 'a' is missing"},
		{closed, []any{1, 2, 3}, nil, "3 positional arguments were given, but it takes at most 2"},
		{closed, []any{1}, value.NewDict("a", 1), "the argument 'a' was given twice"},
		{closed, []any{1}, value.NewDict("c", 1), "there is no argument named 'c'"},
		{open, []any{1, 7, 8}, value.NewDict("args", 9), "(1, 2, (7, 8), {'args': 9})"},
	} {
		bound, err := c.params.Bind(value.Args{Positional: c.positional, Keywords: c.keywords})
		got := fmt.Sprint(err)
		if err == nil {
			got = value.Repr(value.Tuple{bound.Get("a"), bound.Get("b"), value.Tuple(bound.Rest), bound.Extra.Copy()})
		}
		if got != c.want {
			t.Errorf("(%s) of %v, %s: got %s, want %s", c.params, c.positional, value.Repr(c.keywords.Copy()), got, c.want)
		}
	}
}
