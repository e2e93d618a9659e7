package pyregexp_test

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"goproxy/internal/pyregexp"
	"goproxy/value"
)

var table = flag.String("table", "testdata/python.jsonl", "the file of results recorded from Python")

// Each line is [pattern, flags, text, template, results], where results is the
// repr of what match, search, fullmatch, finditer, split and subn gave, or null
// for a pattern that Python refuses.
func TestResultsMatchPython(t *testing.T) {
	text, err := os.ReadFile(*table)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		fields, _ := value.Items(parsed)
		flags, _ := fields[1].(int)
		var got any
		re, err := pyregexp.Compile(value.Str(fields[0]), pyregexp.Flags(flags))
		if err == nil {
			got, err = results(re, value.Str(fields[2]), value.Str(fields[3]))
		}
		if got != fields[4] {
			t.Errorf("%s gave %v, %v", strings.TrimSpace(line), got, err)
		}
	}
}

func results(re *pyregexp.Regexp, text, template string) (string, error) {
	all := &value.List{}
	for _, find := range []func(string) (*pyregexp.Match, error){re.Match, re.Search, re.FullMatch} {
		m, err := find(text)
		if err != nil {
			return "", err
		}
		if m == nil {
			all.Append(nil)
		} else {
			all.Append(append(value.Tuple{m.Text()}, m.Groups()...))
		}
	}
	matches, findErr := re.FindAll(text)
	texts := &value.List{}
	for _, m := range matches {
		texts.Append(m.Text())
	}
	pieces, splitErr := re.Split(text, 0)
	var substitution any
	if replaced, count, err := re.Replace(text, template, 0); err == nil {
		substitution = value.Tuple{replaced, count}
	}
	all.Append(texts, value.NewList(pieces...), substitution)
	return value.Repr(all), errors.Join(findErr, splitErr)
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct{ pattern, text, template string }{
		"backtracking": {`(a+)+$`, strings.Repeat("a", 60) + "secret", ""},
		"pattern":      {strings.Repeat("a", pyregexp.MaxPattern+1), "", ""},
		"nesting":      {strings.Repeat("(", 1000), "", ""},
		"repeat":       {`a{99999999999999999999}`, "", ""},
		"subject":      {`a`, strings.Repeat("a", pyregexp.MaxSubject+1), ""},
		"output":       {`a`, strings.Repeat("a", 100), strings.Repeat("b", 1<<20)},
	} {
		re, err := pyregexp.Compile(c.pattern, 0)
		if err == nil {
			_, _, err = re.Replace(c.text, c.template, 0)
		}
		if _, ok := errors.AsType[*value.LimitError](err); !ok || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v; want a limit's error that does not quote the text", name, err)
		}
	}
}

// A pattern that compiles must run, and an escaped text must match itself.
func FuzzCompile(f *testing.F) {
	f.Add(`(?i)(?P<n>[^\W_]+)\s*(?(n)\1|b){1,2}$`, "Ab ab", `\g<n>\n`)
	f.Add(`(?x) (?<=a) [\]-] # c`, "a]", `\0`)
	f.Fuzz(func(t *testing.T, pattern, text, template string) {
		if re, err := pyregexp.Compile(pattern, 0); err == nil {
			_, err = results(re, text, template)
			if _, limited := errors.AsType[*value.LimitError](err); err != nil && !limited {
				t.Fatal(err)
			}
		}
		if re, err := pyregexp.Compile(pyregexp.Escape(text), pyregexp.Verbose); err == nil {
			if m, err := re.FullMatch(text); m == nil {
				t.Fatalf("%q does not match itself: %v", text, err)
			}
		}
	})
}
