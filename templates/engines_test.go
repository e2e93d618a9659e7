package templates_test

import (
	"testing"

	"goproxy/templates"
)

type example struct {
	engine     templates.Engine
	text, want string
}

func otherEngineExamples() []example {
	const pongo2, gotmpl = templates.Pongo2, templates.GoTemplate
	return []example{
		{pongo2, "", ""},
		{pongo2, "\uFEFFa\r\n{{ host }}\r\n", "a\nsw1\n"},
		{pongo2, `{{ "<&>" }} {{ "<"|escape }} {% autoescape on %}{{ "<" }}{{ "<"|safe }}{% endautoescape %}`, `<&> &lt; &lt;<`},
		{pongo2, `{{ site.name|lower|add:"!" }} {{ vlans.0 + 1 }} {{ ports.1.name }} {{ site["asn"] }} {{ 1.5|floatformat:1 }} [{{ nope.x }}]`, `ams1! 11 Et2 65001 1.5 []`},
		{pongo2, `{{ vlans }} {{ ports.0 }} {{ vlans|join:"," }} {{ 7|stringformat:"%03d" }} {{ 'a\\"b' + host }}`, `[10, 20, 30] {'name': 'Et1', 'vlan': 10} 10,20,30 007 a\"bsw1`},
		{pongo2, `{% for k in site %}{{ k }} {% endfor %}`, `name asn items motd load contact `},
		{pongo2, `{% for k, v in ports.1 reversed sorted %}{{ forloop.Counter }}{{ k }}={{ v }} {% endfor %}`, `1vlan=20 2shut=True 3name=Et2 `},
		{pongo2, `{% for v in nope %}{% empty %}none{% endfor %}{% for c in "é1" %}{{ c }}{% cycle "a" "b" %}{% endfor %}`, `noneéa1b`},
		{pongo2, `{% for v in vlans %}{% cycle c as c %}{% endfor %}.`, `.`},
		{pongo2, `{% if 11 in vlans %}a{% elif "asn" in site and not (1 > 2) %}b{% else %}c{% endif %}`, `b`},
		{pongo2, `{% set a = vlans|length %}{% with b=a*2 %}{{ b }}{% endwith %}{% firstof nope host %}`, `6sw1`},
		{pongo2, "a \n{{- 1 -}}\n b{# c #}{% comment %}{{ ( }}{% endcomment %}{% verbatim %}{{ x }}{% endverbatim %}", `a1b{{ x }}`},
		{pongo2, `{% filter upper|cut:"W" %}<{{ host }}{% endfilter %}`, `<S1`},
		{pongo2, `{% include "./part.p2" with name="a" only %}{% include "net/" + "part.p2" %}{% include "nope" if_exists %}`, "part a\npart sw1\n"},
		{pongo2, `{% extends "base.p2" %}{% block a %}{{ block.Super }}{{ "<" }}{% endblock a %}`, "<A&&<>\n"},
		{pongo2, `{% import "macros.p2" port %}{{ port("Et1") }} {{ port("Et2", 5) }}`, `Et1:1 Et2:5`},
		{pongo2, `{{ salt.test.echo(ports).0.name }} {{ salt["test.echo"](1) }} {{ salt("test.arg", vlans, kw("k", true)) }}`, `Et1 1 [[[10, 20, 30]], {'k': True}]`},

		{gotmpl, "", ""},
		{gotmpl, "\uFEFFa\r\n{{.host}}\r\n", "a\nsw1\n"},
		{gotmpl, `{{"<&>"}} {{html "<"}} {{.site.name}} {{index .vlans 1}} {{.vlans}} {{printf "%03d %s" 7 .host}}`, `<&> &lt; AMS1 20 [10, 20, 30] 007 sw1`},
		{gotmpl, `{{range .ports}}{{if index . "shut"}}{{break}}{{else if eq .vlan 10}}{{.name}}{{end}}{{end}}`, `Et1`},
		{gotmpl, `{{range $k, $v := index .ports 1}}{{$k}}={{$v}} {{end}}{{range .site.contact}}{{else}}none{{end}}`, `name=Et2 shut=true vlan=20 none`},
		{gotmpl, `{{define "p"}}[{{.}}]{{end}}{{$h := .host}}{{with .site}}{{template "p" $h}}{{end}}{{block "b" 1}}{{.}}{{end}}`, `[sw1]1`},
		{gotmpl, `{{include "./part.tmpl" .site}}`, "part AMS1\n"},
		{gotmpl, `{{(salt "test.echo" .site).asn}} {{salt "test.arg" .vlans (kw "k" true)}}`, `65001 [[[10, 20, 30]], {'k': True}]`},
	}
}

func TestOtherEngines(t *testing.T) {
	f := newFixture(t)
	for _, e := range otherEngineExamples() {
		for range 2 { // the second comes from the cache
			if got, err := f.Render(t.Context(), f.request(e.engine, e.text)); err != nil || got.Text != e.want {
				t.Errorf("%s: %s\n got %q, %v\nwant %q", e.engine, e.text, got.Text, err, e.want)
			}
		}
	}
}
