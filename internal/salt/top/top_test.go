package top

import (
	"strings"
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
  sw1:
    - mtach: glob
    - ntp
`})
	matches, err := States(t.Context(), r.Renderer, "")
	if diff := cmp.Diff([]Match{{Env: "base", SLS: []string{"ntp"}}}, matches); diff != "" || err != nil {
		t.Error(diff, err)
	}
	want := []string{
		`salt/top.sls:1: the include is ignored: absent.sls or absent/init.sls was not found in environment "base" (looked in salt)`,
		`salt/top.sls:4: "mtach" is ignored: it is neither an option of a target nor an environment in use`,
	}
	if diff := cmp.Diff(want, r.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestAMalformedTargetIsAnError(t *testing.T) {
	for target, want := range map[string]string{
		`'sw1 or': [a]`:                   "it ends where a target should follow",
		`'sw1 sw2': [a]`:                  `"sw2" stands where 'and' or 'or' should`,
		`'(sw1 or sw2) and sw*': [a]`:     "brackets need a space on each side",
		`'sw1,sw2': [a]`:                  "a list of ids needs L@",
		`'N@spine': [a]`:                  `there is no nodegroup "spine"`,
		`spine: [match: nodegroup, a]`:    `there is no nodegroup "spine"`,
		`'E@sw(': [a]`:                    "bad regular expression",
		`'P@os:(?:eos': [a]`:              "bad regular expression",
		`'os:[': [match: grain_pcre, a]`:  "bad regular expression",
		`'sw1 or S@10.0.0.1/24': [a]`:     "neither an address nor a network",
		`'g@os:eos': [a]`:                 "g@ is no matcher",
		`'G@os': [a]`:                     "it needs a key and a value",
		`'R@%leaves': [a]`:                "needs a store",
		`'os:eos': [match: grains, a]`:    `there is no matcher "grains"`,
		`'os:eos': [mtach: grain, a]`:     "did you mean 'match: grain'?",
		`'os:eos': ['match:grain', a]`:    "needs a space after its colon",
		`101: [a]`:                        "put it in quotes",
		`'': [a]`:                         "",
		`'L@': [a]`:                       "",
		`'sw[2,3]': [a]`:                  "",
		`'E@(sw2|sw3)$': [a]`:             "",
		`'( sw2 or sw3 ) and sw*': [a]`:   "",
		`'P@site:name:(?:ams|fra)': [a]`:  "",
		`'J|@peer|2001:db8::(1|2)': [a]`:  "",
		`'2001:db8::1': [a]`:              "",
		`'sw2': [base: grain, 'list', a]`: "",
	} {
		r := rendertest.New(t, salttest.Files{"salt/top.sls": "base:\n  '*': [login]\n  " + target})
		_, stateErr := States(t.Context(), r.Renderer, "")
		matches, pillarErr := Pillar(t.Context(), r.Renderer, "")
		for _, err := range []error{stateErr, pillarErr} {
			if (err == nil) != (want == "") || err != nil && (!strings.HasPrefix(err.Error(), "salt/top.sls:3: ") || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %v, want %q", target, err, want)
			}
		}
		// A target may be malformed only for want of the grains, which take the login.
		if len(matches) != 1 || matches[0].SLS[0].SLS != "login" {
			t.Errorf("%s: the sound target selects %v", target, matches)
		}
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
