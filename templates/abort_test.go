package templates_test

import (
	"testing"

	"goproxy/templates"
)

func TestBodiesThatEndEarly(t *testing.T) {
	const macro = "{% macro m(a) %}\n{{ a.b.c }}{% endmacro %}"
	for text, want := range map[string]string{
		"{% for i in [1, 2, 3] %}{% set x %}a{% if i == 2 %}{% break %}{% endif %}{% endset %}{{ x }}{% endfor %}z":     "az",
		"{% for i in [1, 2] %}{% filter upper %}a{% if i == 1 %}{% continue %}{% endif %}b{% endfilter %}c{% endfor %}": "ABc",
		"{% for i in [1, 2] %}{% for j in [] %}{% else %}{% break %}{% endfor %}x{% endfor %}z":                         "z",
		"{% for i in [1, 0] if\n1 / i %}\n{{ loop.last }}\n{% endfor %}":                                                "<template>:2: division by zero",
		macro + "\n{% do [1].sort(key=m) %}": "<template>:2: 'int object' has no attribute 'b' (macro 'm' called from <template>:3)",
	} {
		out, err := templates.NewRenderer().Render(t.Context(), templates.Request{Source: templates.Source{Text: text}})
		if err != nil {
			out.Text = err.Error()
		}
		if out.Text != want {
			t.Errorf("%q gave %q, want %q", text, out.Text, want)
		}
	}
}
