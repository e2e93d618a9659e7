package textfsm_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/internal/textfsm"
	"goproxy/value"
)

func parse(ctx context.Context, template, text string) (*textfsm.Table, error) {
	compiled, err := textfsm.Compile("t", template)
	if err != nil {
		return nil, err
	}
	return compiled.Parse(ctx, text)
}

func wantRows(t *testing.T, template, text, want string) {
	t.Helper()
	table, err := parse(t.Context(), template, text)
	testkit.Must(t, err)
	if got := value.Repr(table.Rows()); got != want {
		t.Errorf("%q: got %s, want %s", template, got, want)
	}
}

const rules = "\nValue B (\\d)\n\nStart\n ^a$A\n ^b${B} -> Record\n ^c$A?$$\n"

func TestOptions(t *testing.T) {
	for options, want := range map[string]string{
		"Key":      "[{'a': '', 'b': '1'}, {'a': '3', 'b': '4'}, {'a': '', 'b': '5'}]",
		"Filldown": "[{'a': '', 'b': '1'}, {'a': '3', 'b': '4'}, {'a': '3', 'b': '5'}]",
		"Fillup":   "[{'a': '2', 'b': '1'}, {'a': '3', 'b': '4'}, {'a': '', 'b': '5'}]",
		"Required": "[{'a': '3', 'b': '4'}]",
		"List":     "[{'a': [], 'b': '1'}, {'a': ['2', '3'], 'b': '4'}, {'a': [], 'b': '5'}, {'a': [None], 'b': ''}]",
	} {
		template := "Value " + options + " A (\\d)" + rules
		wantRows(t, template, "b1\na2\na3\nb4\nb5\nc", want)
		wantRows(t, "\ufeff"+strings.ReplaceAll(template, "\n", " \r\n"), "b1\r\na2\r\na3\r\nb4\r\nb5\r\nc\r\n", want)
	}
	wantRows(t, `Value List A ((?P<n>\d)(?P<m>x)?)`+rules, "a1", "[{'a': [{'n': '1', 'm': None}], 'b': ''}]")
}

func TestActions(t *testing.T) {
	for action, want := range map[string]string{
		"Next":            "[{'a': '2'}]",
		"Continue.Record": "[{'a': '1'}, {'a': '2'}]",
		"Clear":           "[]",
		"End":             "[]",
		"EOF":             "[{'a': '1'}]",
		"Record End":      "[{'a': '1'}]",
		"Other\n\nOther":  "[{'a': '1'}]",
		"Next\n\nEOF":     "[]",
	} {
		wantRows(t, "Value A (\\d)\n\nStart\n ^$A -> "+action, "1\n2", want)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	const start = "Value A (.)\n\nStart\n"
	for template, want := range map[string]string{
		"Value A .":                     "t, line 1: a value must read",
		"Value Lsit A (.)":              "t, line 1: a value has no option 'Lsit'",
		"Value A (.)\nValue A (.)":      "t, line 2: the value 'A' is declared twice",
		"Value A (()":                   "t, line 1: bad regular expression",
		"Value A (.)":                   "t: the template has no state Start",
		start + " ^$B":                  "t, line 4: there is no value 'B'",
		start + " ^a$":                  "t, line 4: a $ must start",
		start + " a":                    "t, line 4: a rule must start with ^",
		start + "\n ^a":                 "t, line 5: this rule is in no state",
		start + " ^a -> Other":          "t, line 4: there is no state 'Other'",
		start + " ^a -> Record.Next":    "t, line 4: 'Record.Next' is no action",
		start + " ^a -> Continue Start": "t, line 4: a rule with Continue",
		start + "\nEOF\n ^a":            "t, line 6: the state EOF can have no rules",
		start + ` ^b -> Error "odd"`:    `t, line 4: the rule Error "odd" refuses line 2 of the text: b`,
	} {
		if _, err := parse(t.Context(), template, "a\nb"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", template, err, want)
		}
	}
}

func TestAListThatGrowsWithEachRowMeetsALimit(t *testing.T) {
	_, err := parse(t.Context(), "Value List,Filldown A (.)\n\nStart\n ^$A -> Record", strings.Repeat("a\n", 5000))
	if limit := new(*value.LimitError); !errors.As(err, limit) {
		t.Errorf("got %v", err)
	}
}

func TestJoin(t *testing.T) {
	for key, want := range map[string]string{
		"Key": "[{'k': 'x', 'a': '1', 'b': ''}, {'k': 'y', 'a': '2', 'b': '3'}]",
		"":    "[{'k': 'x', 'a': '1', 'b': '3'}, {'k': 'y', 'a': '2', 'b': '4'}]",
	} {
		first, err := parse(t.Context(), "Value "+key+" K (.)\nValue A (.)\n\nStart\n ^$K$A -> Record", "x1\ny2")
		testkit.Must(t, err)
		second, err := parse(t.Context(), "Value K (.)\nValue B (.)\n\nStart\n ^$K$B -> Record", "y3\ny4")
		testkit.Must(t, err)
		testkit.Must(t, first.Join(second))
		if got := value.Repr(first.Rows()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIndex(t *testing.T) {
	index, err := textfsm.CompileIndex("index", "\ufeff# note\r\nTemplate, Hostname, Command\r\n\r\nshort, row\r\na:b, leaf, sh[[ow]] v[[ersion]]$\r\nc, , show\r\n")
	testkit.Must(t, err)
	for _, c := range [][3]string{{"leaf1", "sho ver", "a b"}, {"spine1", "show version", "c"}, {"leaf1", "shw ver", ""}} {
		got, err := index.Find(map[string]string{"Hostname": c[0], "Command": c[1], "Platform": "eos"})
		if err != nil || !slices.Equal(got, strings.Fields(c[2])) {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
	if _, err := textfsm.CompileIndex("index", "Template, Command\na, ("); err == nil || !strings.HasPrefix(err.Error(), "index, line 2: ") {
		t.Errorf("got %v", err)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("Value Fillup,List,Key A ((?P<n>\\d)x?)"+rules+" ^d -> Next.Clearall EOF\n", "b1\na2\nc\nd")
	f.Add("Template, Command\na:b, sh[[ow]]", "sh")
	f.Fuzz(func(t *testing.T, template, text string) {
		if index, err := textfsm.CompileIndex("t", template); err == nil {
			_, _ = index.Find(map[string]string{"Command": text})
		}
		table, err := parse(t.Context(), template, text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t, line ") && !strings.HasPrefix(err.Error(), "t: ") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		before := value.Repr(table.Rows())
		if err := table.Join(table); err != nil || value.Repr(table.Rows()) != before {
			t.Errorf("a join with itself changes the table: %v", err)
		}
	})
}
