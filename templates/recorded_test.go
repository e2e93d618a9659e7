package templates_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"goproxy/templates"
)

// recording is what Salt made of one template.
type recording struct {
	Template string
	Options  json.RawMessage
	Want     string
	Fails    bool
}

func readRecordings(t testing.TB) []recording {
	t.Helper()
	data, err := os.ReadFile("testdata/recorded.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var all []recording
	for line := range strings.Lines(string(data)) {
		var r recording
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func TestJinjaRendersAsSaltDoes(t *testing.T) {
	f := newFixture(t)
	for _, r := range readRecordings(t) {
		request := f.request(templates.Jinja, r.Template)
		if r.Options != nil {
			env := parseDict(t, string(r.Options))
			options, err := templates.ParseOptions(env)
			if err != nil {
				t.Fatal(err)
			}
			options.AllowUndefined = env.Has("allow_undefined")
			request.Options = options
		}
		got, err := f.Render(t.Context(), request)
		located, _ := errors.AsType[*templates.Error](err)
		switch {
		case r.Fails && (located == nil || located.Line == 0 || isPanic(err)):
			t.Errorf("%s\n got %q, %v\nwant an error with a line", r.Template, got.Text, err)
		case !r.Fails && (err != nil || got.Text != r.Want):
			t.Errorf("%s\n got %q, %v\nwant %q", r.Template, got.Text, err, r.Want)
		}
	}
}

// isPanic reports whether err stands for a panic that was recovered.
func isPanic(err error) bool { return err != nil && strings.Contains(err.Error(), "rendering stopped") }
