package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/render"
	"goproxy/internal/salt/render/rendertest"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

// renderSLS renders salt/a.sls, and returns its value or its error, and its warnings.
func renderSLS(t *testing.T, files salttest.Files) (result string, warned []string) {
	t.Helper()
	r := rendertest.New(t, files)
	file, err := r.Files.SLS(tree.Base, "a")
	if err != nil {
		t.Fatal(err)
	}
	doc, err := r.SLS(t.Context(), file, "a", nil)
	if err != nil {
		return err.Error(), r.Warnings
	}
	return value.Repr(doc.Value), r.Warnings
}

func TestBadPipes(t *testing.T) {
	for pipe, want := range map[string]string{
		"py":         `the renderer "py" runs Python: set 'python: python3' in the configuration, or write the file in Jinja`,
		"jinja|yml":  `there is no renderer "yml"`,
		"jinja yaml": `the renderer jinja has no option "yaml": renderers are joined by '|'`,
		"yaml|jinja": "the renderer jinja reads text, but the one before it gave data: put it earlier in the pipe",

		strings.Repeat("jinja|", render.MaxStages) + "yaml": "number of renderers in a pipe",
	} {
		got, _ := renderSLS(t, salttest.Files{"salt/a.sls": "#!" + pipe + "\na: 1\n"})
		if !strings.HasPrefix(got, "salt/a.sls:1: ") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", pipe, got, want)
		}
	}
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	for text, want := range map[string]string{
		"motd: |\n  Zürich\n  {{ 1 + 1 }}\n": `{'motd': 'Zürich\n2\n'}`,
		"#!json\n{\"a\": 1}\n":               "{'a': 1}",
		"#!text\na\nb\n":                     `'a\nb\n'`,
	} {
		for name, saved := range salttest.Encodings(text) {
			if got, _ := renderSLS(t, salttest.Files{"salt/a.sls": saved}); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestPipeThatEndsInTextKeepsTheFileStyle(t *testing.T) {
	for saved, want := range map[string]string{"{{ 1 }}\n": "1\n", "{{ 1 }}\r\n2\r\n": "1\r\n2\r\n", "\ufeff{{ 1 }}\n": "\ufeff1\n"} {
		r := rendertest.New(t, salttest.Files{"salt/a.sls": saved})
		file, err := r.Files.SLS(tree.Base, "a")
		if err != nil {
			t.Fatal(err)
		}
		if doc, err := r.Pipe(t.Context(), file, "jinja", nil); err != nil || doc.Value != want {
			t.Errorf("%q: got %q, %v, want %q", saved, doc.Value, err, want)
		}
	}
}

func TestYAMLFaultsNameTheLineOfTheTemplate(t *testing.T) {
	const loop = "{% for i in range(50) %}\nkey{{ i }}: 1\n{% endfor %}\n"
	got, _ := renderSLS(t, salttest.Files{"salt/a.sls": loop + "key7: 2\n"})
	if want := "salt/a.sls:4: invalid YAML: "; !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want it to start with %s", got, want)
	}
	_, warned := renderSLS(t, salttest.Files{
		"salt/a.sls":   loop + "{% include 'b.jinja' %}\nversion: 4.30\n",
		"salt/b.jinja": "\ncommunity: 65000:10\n",
	})
	for i, warning := range warned {
		warned[i], _, _ = strings.Cut(warning, ": ")
	}
	if diff := cmp.Diff([]string{"salt/b.jinja:2", "salt/a.sls:5"}, warned); diff != "" {
		t.Error(diff)
	}
}

func TestIncludesStayInTheRoots(t *testing.T) {
	for _, name := range []string{"../secret", "salt://../secret", "x/../../secret"} {
		got, _ := renderSLS(t, salttest.Files{"secret": "hunter2", "salt/a.sls": "a: {% include '" + name + "' %}"})
		if !strings.HasPrefix(got, "salt/a.sls:1: ") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want an error", name, got)
		}
	}
}
