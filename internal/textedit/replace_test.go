package textedit_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"goproxy/internal/pyregexp"
	"goproxy/internal/textedit"
)

// arguments are those of Salt's file.replace and file.blockreplace.
type arguments struct {
	Pattern, Repl, Content string
	Count                  int
	Flags                  pyregexp.Flags
	Literal                bool   `json:"backslash_literal"`
	Append                 bool   `json:"append_if_not_found"`
	Prepend                bool   `json:"prepend_if_not_found"`
	Line                   string `json:"not_found_content"`
	Start                  string `json:"marker_start"`
	End                    string `json:"marker_end"`
}

func (a arguments) fallback() textedit.Fallback {
	switch {
	case a.Append:
		return textedit.Append
	case a.Prepend:
		return textedit.Prepend
	}
	return textedit.Nowhere
}

// replay checks an edit against what Salt 3006 left in a file, which is null where it failed.
func replay(t *testing.T, path string, edit func(arguments, string) (string, error)) {
	t.Helper()
	recorded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(recorded) {
		row := struct {
			Text string
			Args arguments
			Want *string
		}{Args: arguments{Flags: pyregexp.Multiline}}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		got, err := edit(row.Args, row.Text)
		if (err != nil) != (row.Want == nil) || err == nil && got != *row.Want {
			t.Errorf("%sgot %q, %v", line, got, err)
		}
	}
}

func TestReplacementMatchesSalt(t *testing.T) {
	replay(t, "testdata/replace.jsonl", func(a arguments, text string) (string, error) {
		return textedit.Replacement{
			Pattern: a.Pattern, Flags: a.Flags, With: a.Repl, Literal: a.Literal, Count: a.Count, Fallback: a.fallback(), Line: a.Line,
		}.Apply(text)
	})
}

func TestBlockMatchesSalt(t *testing.T) {
	replay(t, "testdata/blockreplace.jsonl", func(a arguments, text string) (string, error) {
		return textedit.Block{Start: a.Start, End: a.End, Content: a.Content, Fallback: a.fallback()}.Apply(text)
	})
}
