package top

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/render/rendertest"
	"goproxy/internal/salt/salttest"
)

func TestBrokenTopFileIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"- base":                              "1: a top file must be a mapping of environments, such as 'base:', not a list",
		"base:":                               `1: 'base' must hold a mapping of targets, such as "'*':", not empty`,
		"base:\n  other: ntp":                 `2: the target "other" must hold a list of SLS names, not text`,
		"base:\n  '*':\n  - ntp\n  - 10":      "4: an SLS name must be text, not a number",
		"base:\n  '*':\n  - ntp:":             `3: the SLS name "ntp" must not end in a colon`,
		"base:\n  '*':\n  - match:":           "3: 'match' must name a matcher, such as grain, not empty",
		"base:\n  'a:b':\n  - match: data":    `2: the matcher "data" needs a store that goproxy does not have: match on grains or pillar`,
		"include: more\nbase: {'*': [first]}": "1: 'include' must be a list of SLS names, not text",
	} {
		matches, err := States(t.Context(), rendertest.New(t, salttest.Files{"salt/top.sls": text}).Renderer, "")
		if want = "salt/top.sls:" + want; err == nil || err.Error() != want {
			t.Errorf("%q: got %v, %v; want %s", text, matches, err, want)
		}
	}
}

func TestWhatSaltPassesOverIsAWarning(t *testing.T) {
	r := rendertest.New(t, salttest.Files{"salt/top.sls": `include: [absent]
base:
  101: [number]
  'sw1 and': [malformed]
  sw1:
    - mtach: glob
    - ntp
`})
	matches, err := States(t.Context(), r.Renderer, "")
	if diff := cmp.Diff([]Match{{Env: "base", SLS: []string{"ntp"}}}, matches); diff != "" || err != nil {
		t.Error(diff, err)
	}
	want := []string{
		"salt/top.sls:3: the target 101 matches nothing, since it is not text: put it in quotes",
		`salt/top.sls:1: the include is ignored: absent.sls or absent/init.sls was not found in environment "base" (looked in salt)`,
		`salt/top.sls:4: malformed target "sw1 and": it ends where a target should follow; it matches nothing`,
		`salt/top.sls:6: "mtach" is ignored: it is neither an option of a target nor an environment in use`,
	}
	if diff := cmp.Diff(want, r.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestLiteralIDs(t *testing.T) {
	r := rendertest.New(t, salttest.Files{"goproxy.yml": "nodegroups: {spines: [spine1, spine2]}", "salt/top.sls": `base:
  '*': [common]
  {% for n in (1, 2) %}
  leaf{{ n }}: [leaf]
  {% endfor %}
  leaf2,leaf3: [{match: list}, pair]
  spines: [{match: nodegroup}, spine]
  'os:eos': [{match: grain}, eos]
  'not retired': [live]
`})
	ids, err := LiteralIDs(t.Context(), r.Renderer)
	if diff := cmp.Diff([]string{"leaf1", "leaf2", "leaf3", "spine1", "spine2"}, ids); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
