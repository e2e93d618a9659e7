//go:build interop

package interop

import (
	"flag"
	"fmt"
	"testing"

	"goproxy/interop/internal/harness"
	"goproxy/templates"
	"goproxy/value"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated texts")
	draws = flag.Int("draws", 6000, "how many texts to draw from each grammar")
)

func TestGeneratedJinja(t *testing.T) {
	renderer := templates.NewRenderer()
	compareGenerated(t, "jinja", func(text string) (string, error) {
		output, err := renderer.Render(t.Context(), templates.Request{Source: templates.Source{Name: "generated", Text: text}})
		return output.Text, err
	})
}

func TestGeneratedYAML(t *testing.T) {
	compareGenerated(t, "yaml", func(text string) (string, error) {
		parsed, err := value.ParseYAML(text)
		return value.Repr(parsed), err
	})
}

// A rendering is a text or an error.
type rendering struct{ Text, Error string }

func (r rendering) failed() bool { return r.Error != "" }

func (r rendering) String() string {
	if r.failed() {
		return "fails: " + r.Error
	}
	return fmt.Sprintf("%q", r.Text)
}

// compareGenerated requires, for each text from the language's grammar, the same output or an error on both sides.
func compareGenerated(t *testing.T, language string, render func(string) (string, error)) {
	g, err := readGrammar("testdata/" + language + ".grammar")
	if err != nil {
		t.Fatal(err)
	}
	texts := g.generate(*seed, *draws)
	salt := harness.StartPython(harness.Lifetime(t), t, harness.Salt3006, "render.py", t.TempDir())
	var wants []rendering
	if err := salt.Ask(harness.Settings{"renderer": language, "texts": texts}, &wants); err != nil {
		t.Fatal(err)
	}
	var rendered, refused int
	for i, text := range texts {
		var got rendering
		if got.Text, err = render(text); err != nil {
			got.Error = err.Error()
		}
		switch want := wants[i]; {
		case want.failed() && got.failed():
			refused++
		case want == got:
			rendered++
		default:
			t.Errorf("%q\n   Salt: %v\ngoproxy: %v", text, want, got)
		}
	}
	t.Logf("of %d texts, %d render alike, %d fail on both sides and %d differ", len(texts), rendered, refused, len(texts)-rendered-refused)
	if refused > rendered {
		t.Error("most texts fail on both sides, which proves little")
	}
}
