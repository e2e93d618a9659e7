package check

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/job"
	"goproxy/internal/modules/grains"
	"goproxy/internal/modules/module"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/pillar"
	"goproxy/internal/modules/state"
	"goproxy/internal/modules/test"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// findings checks sw1 and sw2 on a small sound tree with some files replaced, and returns a line for each finding.
func findings(t *testing.T, files map[string]string) (lines []string) {
	t.Helper()
	tree := map[string]string{"salt/top.sls": "base: {'*': [main]}\n", "salt/main.sls": "fine: test.nop\n"}
	maps.Copy(tree, files)
	site := moduletest.NewSite(t, tree, grains.Module(), module.Module(), pillar.Module(), state.Module(), test.Module())
	report, err := Run(t.Context(), site.Runtime, Options{Target: job.Target{IDs: []string{"sw1", "sw2"}}})
	testkit.Must(t, err)
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %v %s", strings.TrimPrefix(f.File, site.Dir+"/"), f.Line, f.Severity, f.Devices, f.Message))
	}
	return lines
}

func TestEachFaultIsOneFindingAtItsLine(t *testing.T) {
	const main = "salt/main.sls"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a state that both passes find": {
			map[string]string{main: "fine: test.nop\nbad: test.nopp\n"}, `salt/main.sls:2 error \[sw1 sw2\] .*'test.nopp'.*did you mean 'test.nop'`},
		"a branch that no device takes": {
			map[string]string{main: "fine: test.nop\n{% if false %}\n{{ salt['pillar.gte']('a') }}\n{% endif %}\n"}, `salt/main.sls:3 error \[\] .*'pillar.gte'`},
		"a fault of one device": {
			map[string]string{main: "fine: test.nop\n{% if grains.id == 'sw2' %}{{ missing }}{% endif %}\n"}, `salt/main.sls:2 error \[sw2\] 'missing' is undefined`},
		"a file that nothing applies": {
			map[string]string{"salt/other.sls": "\ninclude: [.mian]\n"}, `salt/other.sls:2 error \[\] there is no SLS 'mian'.*'main'`},
		"a template that nothing names": {
			map[string]string{"salt/port.j2": "\n\n{{ 1 | uper }}"}, `salt/port.j2:3 error \[\] there is no filter named 'uper'`},
		"a missing import": {
			map[string]string{main: "{% import 'map.jinja' as m %}\nfine: test.nop\n"}, `salt/main.sls:1 error \[sw1 sw2\] there is no file 'map.jinja'`},
		"a shell guard": {
			map[string]string{main: "fine:\n  test.nop:\n    - onlyif: test -f /x\n"}, `salt/main.sls:3 error \[sw1 sw2\] .*runs no shell`},
		"a function under module.run": {
			map[string]string{main: "fine:\n  module.run:\n    - test.pnig: []\n"}, `salt/main.sls:3 error \[sw1 sw2\] .*'test.pnig'`},
		"a value that YAML changes": {
			map[string]string{"pillar/unused.sls": "bgp:\n  community: 65000:10\n"}, `pillar/unused.sls:2 warning \[\] .*base 60`},
		"a key of Vault's extension that goproxy lacks": {
			map[string]string{"goproxy.yml": "vault:\n  server: {url: 'https://127.0.0.1'}\n  auth:\n    approle_mount: net\n    approle_name: salt\n"},
			`goproxy.yml:5 warning \[\] goproxy ignores vault:auth:approle_name$`},
		"a merge conflict": {
			map[string]string{"salt/acl.txt": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"}, `salt/acl.txt:1 error \[\] .*conflict`},
		"a key from an included pillar file": {
			map[string]string{"pillar/top.sls": "base: {sw1: [site]}\n", "pillar/site.sls": "include: [flags]\n", "pillar/flags.sls": "\ntest: true\n"},
			`pillar/flags.sls:2 warning \[sw1\] .*apply is a dry run`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := findings(t, c.files); len(got) != 1 || !regexp.MustCompile("^"+c.want).MatchString(got[0]) {
				t.Errorf("got %q\nwant one that matches %s", got, c.want)
			}
		})
	}
}

func TestSoundTreesHaveNoFinding(t *testing.T) {
	for _, text := range []string{
		"fine: test.nop\n",
		"\ufefffine:\r\n  test.nop: []\r\n",
		"{% for n in [1, 2] %}\nvlan{{ n }}:\n  test.{{ 'nop' }}\n{% endfor %}\n",
		"{% include 'optional.jinja' ignore missing %}\nfine: test.nop\n",
		"{% set unused %}\nnot_a_state: pkg.installed\n{% endset %}\nfine: test.nop\n",
		"fine:\n  test.nop:\n    - comment: |\n        inner: pkg.installed\n",
	} {
		if got := findings(t, map[string]string{"salt/main.sls": text}); got != nil {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestNoFindingQuotesAPassword(t *testing.T) {
	got := findings(t, map[string]string{"pillar/top.sls": "base: {'*': [login]}\n", "pillar/login.sls": "tacacs:\n  password: 0123456\n  secret: [hunter2: a: b\n"})
	if all := strings.Join(got, "\n"); len(got) == 0 || strings.Contains(all, "123456") || strings.Contains(all, "hunter2") {
		t.Errorf("got %q", got)
	}
}

func TestStrayLoginKeys(t *testing.T) {
	login := value.NewDict("hostname", "a", "pasword", "b", "username", "c", "usernme", "d", "always_alive", true)
	var got []string
	for _, f := range strayKeys(login, []any{"proxy"}, loginKeys()) {
		got = append(got, fmt.Sprint(f.path, " ", f.Severity))
	}
	// Only a key that seems meant for a missing setting is an error.
	if diff := cmp.Diff([]string{"[proxy pasword] error", "[proxy usernme] warning"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestALineDependsOnAPlaceholderThroughVariables(t *testing.T) {
	const text = "{% set m = grains.model %}\n{% set ports = table[m] %}\n{{ ports[0] }}\n{{ pillar.site }}\n"
	for i, want := range []bool{true, true, true, false} {
		if got := dependsOnPlaceholder(text, i+1); got != want {
			t.Errorf("line %d: got %t", i+1, got)
		}
	}
}

// The outline reads templates that are no valid YAML, so any text must give nodes on its own lines.
func FuzzOutline(f *testing.F) {
	f.Add("a:\n{% if x %}\n  - b: {{ c }}\n  - - d\n? e\n: f\n{% endif %}\n")
	f.Add("{% raw %}\n- &x [\n{% endraw %}{# a\nb #}\n  'k': \"v\" # c")
	f.Fuzz(func(t *testing.T, text string) {
		bare, lines := withoutTags(text), strings.Count(text, "\n")+1
		if got := strings.Count(bare, "\n") + 1; got != lines {
			t.Fatalf("%d lines became %d", lines, got)
		}
		outline(bare).walk(func(n *node) {
			if n.line < max(1, n.parent.line) || n.line > lines {
				t.Errorf("%q is on line %d, under line %d", n.key, n.line, n.parent.line)
			}
		})
	})
}
