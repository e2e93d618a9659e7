package templates_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/templates"
	"goproxy/value"
)

func TestErrorsNameTheirPlace(t *testing.T) {
	const jinja, pongo2, gotmpl = templates.Jinja, templates.Pongo2, templates.GoTemplate
	f := newFixture(t)
	for _, e := range []example{
		{jinja, "\n{{ [1,\n nope.x] }}", `net/main:3: 'nope' is undefined`},
		{jinja, "{% if 0 %}\n{% elif 1 / 0 %}{% endif %}", `net/main:2: division by zero`},
		{jinja, "\n{% include 'fails.j2' %}", `fails.j2:2: 'dict object' has no attribute 'nmae' (macro 'port' called from fails.j2:4, included from net/main:2)`},
		{jinja, "\n{% extends 'broken.j2' %}\n\nx", `broken.j2:2: expected an expression, found the end of the tag (extended from net/main:2)`},
		{jinja, "{% extends 'base.j2' %}\n{% block a %}{{ raise('VLAN ' ~ 0) }}{% endblock %}", `net/main:2: VLAN 0 (block 'a' used from base.j2:1, extended from net/main:1)`},
		{jinja, "{% import_yaml 'bad.yaml' as d %}", `bad.yaml:4: invalid YAML: `},
		{jinja, "{% load_json as d %}\n[1,\n,]{% endload %}", `net/main:3: invalid JSON: `},
		{jinja, "{% include 'nope.j2' %}", `net/main:1: the template 'nope.j2' was not found`},
		{jinja, "{{ host | uper }}", `net/main:1: there is no filter named 'uper'; did you mean 'upper'?`},
		{jinja, "{{ salt.test.nope() }}", `net/main:1: test.nope: the table has no such function`},
		{jinja, "{{ salt.test.echo(nope) }}", `net/main:1: 'nope' is undefined`},
		{jinja, "#jinja2: {\"trim_blocks\": true}\n{{ nope }}", `net/main:2: 'nope' is undefined`},
		{pongo2, "\n{% include 'fails.p2' %}", `fails.p2:2: 'host' is not a function (it is string) (reached from net/main:2)`},
		{pongo2, "\n{% include 'nope' %}", `net/main:2: the template 'nope' was not found`},
		{pongo2, "\n{% extends 'nope' %}", `net/main: the template 'nope' was not found`},
		{pongo2, "\n{% for v in vlans %}", `net/main:2: 'for' is never closed: 'endfor' is missing`},
		{pongo2, "\n\n{% set 1 %}", `net/main:3: Expected an identifier.`},
		{pongo2, "{{ host|nope }}", `net/main:1: there is no filter named 'nope'`},
		{pongo2, "\n{{ 1 / 0 }}", `net/main:2: rendering stopped: runtime error: integer divide by zero`},
		{pongo2, `{% ssi "testdata/tree.txtar" %}`, `net/main:1: 'ssi' reads any file`},
		{pongo2, `{% include "testdata/tree.txtar" %}`, `net/main:1: the template 'testdata/tree.txtar' was not found`},
		{pongo2, `{% jinja 0 %}`, `net/main:1: unexpected tag 'jinja 0'`},
		{pongo2, `{{ goproxy_run }}`, `net/main:1: names that start with 'goproxy_' are reserved`},
		{pongo2, "a\n\x01b", `net/main:2: pongo2 cannot read`},
		{gotmpl, "\n{{include \"net/part.tmpl\" .}}", `net/part.tmpl:1: at <.name>: map has no entry for key "name" (included from net/main:2)`},
		{gotmpl, "\n{{.site.contact}}", `net/main:2: the value to print is missing or None`},
		{gotmpl, "\n{{nope}}", `net/main:2: function "nope" not defined`},
		{gotmpl, "{{guard_leave 9}}", `net/main:1: function "guard_leave" not defined`},
		{"mako", "", `net/main: there is no template engine "mako"`},
	} {
		_, err := f.Render(t.Context(), f.request(e.engine, e.text))
		if _, ok := errors.AsType[*templates.Error](err); !ok || !strings.HasPrefix(err.Error(), e.want) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %q\n got %v\nwant %s", e.engine, e.text, err, e.want)
		}
	}
}

func TestFunctionErrorsKeepTheirCause(t *testing.T) {
	f := newFixture(t)
	for engine, text := range map[templates.Engine]string{
		templates.Jinja: `{{ salt['a.b']() }}`, templates.Pongo2: `{{ salt.a.b() }}`, templates.GoTemplate: `{{salt "a.b"}}`,
	} {
		if _, err := f.Render(t.Context(), f.request(engine, text)); !errors.Is(err, errNoFunction) {
			t.Errorf("%s: got %v", engine, err)
		}
	}
}

func TestOrigin(t *testing.T) {
	f := newFixture(t)
	out, err := f.Render(t.Context(), f.request(templates.Jinja, `{% macro port(p) -%}
interface {{ p.name }}
   vlan {{ p.vlan }}
{% endmacro -%}
{% for p in ports %}{{ port(p) }}{% endfor -%}
{{ site.motd }}
  {% include 'net/deep/only.j2' %}
end
`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(out.Text) {
		got = append(got, fmt.Sprint(out.Origin(len(got)+1), " ", strings.TrimSpace(line)))
	}
	want := []string{
		"net/main:2 interface Et1", "net/main:3 vlan 10", "net/main:2 interface Et2", "net/main:3 vlan 20",
		"net/main:6 a", "net/main:6 b", "net/deep/only.j2:1 only", "net/main:8 end",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWarningsAndRelativeNames(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ text, want, warning string }{
		{`{% import_yaml 'community.yaml' as d %}{{ d.community }}`, "3900010", "community.yaml:2: "},
		{`{% include './deep/user.j2' %}`, "['net']", "net/deep/user.j2:1: as in Salt, './map.j2' means net/map.j2 here, not net/deep/map.j2"},
		{`{% include './deep/needs-only.j2' %}`, "only", ""}, // Salt looks in the wrong folder, and fails
		{"#jinja2: trim_blocks:True\n", "#jinja2: trim_blocks:True\n", "net/main:1: "},
	} {
		request, warning := f.request(templates.Jinja, c.text), ""
		request.Warn = func(at templates.Position, message string) { warning += fmt.Sprint(at, ": ", message) }
		out, err := f.Render(t.Context(), request)
		if err != nil || out.Text != c.want || !strings.HasPrefix(warning, c.warning) || c.warning == "" && warning != "" {
			t.Errorf("%s: got %q, %v and the warning %q", c.text, out.Text, err, warning)
		}
	}
}

func TestParseOptionsRefusesBadSettings(t *testing.T) {
	for _, env := range []string{`newline_sequence: x`, `block_start_string: 1`, `block_start_string: "{{"`} {
		if _, err := templates.ParseOptions(parseDict(t, env)); err == nil {
			t.Errorf("%s was accepted", env)
		}
	}
}

func TestInspect(t *testing.T) {
	at := func(line int) templates.Position { return templates.Position{File: "t", Line: line} }
	use := func(line int, name string) templates.Use { return templates.Use{Position: at(line), Name: name} }
	for _, c := range []struct {
		engine templates.Engine
		text   string
		want   templates.Inspection
	}{
		{templates.Jinja, `{% if false %}{{ salt['a.b']() | uper }}{{ salt[x]() }}
			{{ salt.c.d(salt.get('e.f')) is zzzzzz }}{% include ['x', 'y'] ignore missing %}{% include z %}
			{% import_yaml './d.yaml' as d %}{% endif %}`, templates.Inspection{
			Functions:      []templates.Use{use(1, "a.b"), use(2, "c.d"), use(2, "e.f")},
			UnknownFilters: []templates.Use{{Position: at(1), Name: "uper", Suggestion: "upper"}},
			UnknownTests:   []templates.Use{use(2, "zzzzzz")},
			Files: []templates.FileUse{
				{Position: at(2), Statement: "include", Names: []string{"x", "y"}, IgnoreMissing: true},
				{Position: at(3), Statement: "import_yaml", Names: []string{"./d.yaml"}},
			},
		}},
		{templates.Pongo2, "{% if false %}{{ salt.a.b()|nope }}\n{% include 'x' if_exists %}{% endif %}", templates.Inspection{
			Functions:      []templates.Use{use(1, "a.b")},
			UnknownFilters: []templates.Use{use(1, "nope")},
			Files:          []templates.FileUse{{Position: at(2), Statement: "include", Names: []string{"x"}, IgnoreMissing: true}},
		}},
		{templates.GoTemplate, "{{if false}}\n{{include \"x\" (salt \"a.b\")}}{{end}}", templates.Inspection{
			Functions: []templates.Use{use(2, "a.b")},
			Files:     []templates.FileUse{{Position: at(2), Statement: "include", Names: []string{"x"}}},
		}},
	} {
		r := templates.NewRenderer()
		got, err := r.Inspect(c.engine, templates.Source{Name: "t", Text: c.text}, templates.Options{})
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.engine, err, diff)
		}
		_, err = r.Inspect(c.engine, templates.Source{Name: "t", Text: "\n{{ 1 + }}"}, templates.Options{})
		if located, ok := errors.AsType[*templates.Error](err); !ok || located.Position != at(2) {
			t.Errorf("%s: got %v, want a syntax error at t:2", c.engine, err)
		}
	}
}

func TestConcurrentRendersShareNoData(t *testing.T) {
	f := newFixture(t)
	texts := map[templates.Engine]string{
		templates.Jinja: `{% import_yaml 'community.yaml' as d %}{% import 'lib.j2' as lib %}{% do lib.seen.append(name) %}` +
			`{% do d.update(name=d.name ~ lib.seen|join) %}part {{ d.name[1:] }}` + "\n",
		templates.Pongo2:     `{% cycle "" "again" %}{% set file = "net/part.p2" %}{% include file with name=name only %}`,
		templates.GoTemplate: `{{include "net/part.tmpl" .}}`,
	}
	var group sync.WaitGroup
	for device := range 16 {
		group.Go(func() {
			for range 20 {
				for engine, text := range texts {
					request, name := f.request(engine, text), fmt.Sprint("sw", device)
					request.Vars = value.NewDict("name", name, "host", "")
					if out, err := f.Render(t.Context(), request); err != nil || out.Text != "part "+name+"\n" {
						t.Errorf("%s for %s: got %q, %v", engine, name, out.Text, err)
					}
				}
			}
		})
	}
	group.Wait()
}

func TestFinalLineEndOfAnyKindIsKept(t *testing.T) {
	f := newFixture(t)
	for _, end := range []string{"\n", "\r\n", "\r"} {
		got, err := f.Render(t.Context(), f.request(templates.Jinja, "motd: |"+end+"  hello"+end))
		if want := "motd: |\n  hello\n"; err != nil || got.Text != want {
			t.Errorf("with %q: got %q, %v; want %q", end, got.Text, err, want)
		}
	}
}
