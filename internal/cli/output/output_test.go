package output_test

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/cli/output"
	"goproxy/value"
)

type outputter func(io.Writer, string, any, output.Style) error

func printed(t *testing.T, write outputter, id string, result any, style output.Style) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text, id, result, style); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestBytesAreSaltsAndColourAddsOnlyColour(t *testing.T) {
	recorded, err := os.ReadFile("testdata/printed.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	outputters := map[any]outputter{"nested": output.Nested, "highstate": output.Highstate}
	colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for line := range strings.Lines(string(recorded)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		row := parsed.(*value.Dict)
		write, result, want := outputters[row.Get("outputter")], row.Get("result"), value.Str(row.Get("want"))
		if diff := cmp.Diff(want, printed(t, write, "sw1", result, output.Style{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", value.Repr(result), diff)
		}
		coloured := printed(t, write, "sw1", result, output.Style{Color: true})
		if diff := cmp.Diff(strings.Fields(want), strings.Fields(colour.ReplaceAllString(coloured, ""))); diff != "" || coloured == want {
			t.Errorf("%s in colour (-want +got):\n%s", value.Repr(result), diff)
		}
	}
}

func TestDiffLinesAreColouredByTheirSign(t *testing.T) {
	got := printed(t, output.Nested, "sw1", value.NewDict("diff", "+vlan 10\n-vlan 20\n vlan 30"), output.Style{Color: true})
	for _, want := range []string{"\x1b[32m+vlan 10", "\x1b[31m-vlan 20", "  vlan 30\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestNoTextActsOnTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\rb\u009b\u202e\xff"
	fields := value.NewDict("result", true, "comment", text, "changes", value.NewDict(text, text), "warnings", value.NewList(text))
	for _, result := range []any{text, value.NewList(text), value.NewDict("test_|-"+text+"_|-x"+text+"_|-nop", fields)} {
		got := printed(t, output.Highstate, text, result, output.Style{})
		if strings.ContainsAny(got, "\x1b\r\u009b\u202e") || !utf8.ValidString(got) || !strings.Contains(got, `a\x1b[2J\x0db\u009b\u202e\xff`) {
			t.Errorf("got %q", got)
		}
	}
}

func TestAResultThatHoldsItselfPrintsNothing(t *testing.T) {
	loop := &value.List{}
	loop.Append(loop)
	var text strings.Builder
	if err := output.Nested(&text, "sw1", loop, output.Style{}); !errors.As(err, new(*value.LimitError)) || text.Len() > 0 {
		t.Errorf("got %d bytes and %v, want only a limit", text.Len(), err)
	}
}
