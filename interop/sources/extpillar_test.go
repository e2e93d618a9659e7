//go:build interop

package sources

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

func TestOrderAndMerging(t *testing.T) {
	c := newCompiler(t)
	c.write("pillar/top.sls", "base:\n  '*': [roots, top_{{ pillar.get('role', 'blind') }}]\n  'I@role:spine': [spine]\n")
	c.write("pillar/top_blind.sls", "top: blind")
	c.write("pillar/spine.sls", "matched: true")
	c.write("pillar/roots.sls", "who: roots\nacl: [r, both]\nmap: {r: 1, who: roots}\n"+
		"roots_saw: {{ [pillar.get('role'), pillar.get('acl'), opts.get('pillar', {}).get('role'), salt['pillar.get']('role', 'nothing')] | json }}")
	c.write("first.yml", "{role: spine, who: first, acl: [f, both], map: {f: 1, who: first}}")
	c.write("stack/stack.cfg", "last.yml")
	c.write("stack/last.yml", "acl: [l]\nmap: {l: 1}\nlast_saw: {{ pillar | json }}")
	const entries = "ext_pillar: [{cmd_yaml: cat $DIR/first.yml}, {stack: $DIR/stack/stack.cfg}]\n"
	const inline = `{"map": {"i": 1, "who": "inline"}, "acl": ["i", "both"]}`
	for _, first := range []bool{false, true} {
		for _, merging := range []string{"", "pillar_merge_lists: true", "pillar_source_merging_strategy: overwrite", "pillar_source_merging_strategy: none"} {
			c.configure(fmt.Sprintf("%sext_pillar_first: %t\n%s", entries, first, merging))
			if got := c.equal(pillarJob{ID: "sw1"}); strings.Contains(got, "matched") != first {
				t.Errorf("with ext_pillar_first %t: %s", first, got)
			}
			c.equal(pillarJob{ID: "sw1", Inline: inline})
		}
	}
}

func TestHTTPAndCommands(t *testing.T) {
	c := newCompiler(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch step := strings.Split(r.URL.Path, "/")[1]; step {
		case "moved":
			http.Redirect(w, r, "/target", http.StatusFound)
		case "list":
			fmt.Fprint(w, "[1, 2.0]")
		case "yaml":
			fmt.Fprintf(w, "yaml: {uri: %q, octal: 010, date: 2024-01-01, flag: on, text: Zürich}", r.RequestURI)
		default:
			fmt.Fprintf(w, `{%q: {"uri": %q, "token": %q, "login": "%s:%s"}}`, step, r.RequestURI, r.Header.Get("X-Token"), user, password)
		}
	}))
	defer server.Close()
	c.configure(strings.ReplaceAll(`
ext_pillar:
  - http_json: URL/scalar/%s
  - http_json: {url: "URL/grains/<role>/%s?site=<site>", with_grains: true, header_dict: {X-Token: token-token}}
  - http_json: [URL/arguments/<role>, true]
  - http_json: {url: URL/login, username: user, password: pass-word}
  - http_json: {url: URL/list, namespace: under}
  - http_json: {url: URL/moved}
  - http_yaml: {url: "URL/yaml/%s"}
  - cmd_json: |
      echo '{"no_shell": "$HOME | %s",' "\"quoted\": \"%s\"}"
  - cmd_json: {command: "echo {}"}
  - cmd_yaml: |
      echo 'shell: [%s,' "%s," %s, $((1 + 2))] | tr a-z A-Z
      echo noise >&2
`, "URL", server.URL))
	c.equal(pillarJob{ID: "sw1.ams"})
	c.configure("ext_pillar: [http_json: " + server.URL + "/id/%s]")
	c.equal(pillarJob{ID: "zürich+1"})
}

func TestFileTree(t *testing.T) {
	c := newCompiler(t)
	for name, text := range map[string]string{
		"hosts/sw1/motd": "two\nlines\n\n", "hosts/sw1/keys/a.pem": "A\n", "hosts/sw1/keys/b.txt": "B\n", "hosts/sw1/.hidden": "", "hosts/sw1/who": "host",
		"hosts/sw1/data": "#!jinja|yaml\nid: {{ grains.id }}\n", "hosts/sw1/text": "{% include 'part.j2' %} in {{ saltenv }}\n", "hosts/sw2/other": "x",
		"nodegroups/leaves/who": "group", "nodegroups/leaves/keys/c.pem": "C\n", "nodegroups/spines/spine": "x", "nodegroups/unknown/x": "x",
	} {
		c.write("tree/"+name, text)
	}
	c.write("salt/part.j2", "part")
	c.write("pillar/relative/hosts/sw1/a", "first")
	c.write("more/relative/hosts/sw1/a", "second")
	testkit.Must(t, os.Mkdir(c.path("tree/hosts/sw1/empty"), 0o755))
	testkit.Must(t, os.Symlink("../sw2", c.path("tree/hosts/sw1/linked")))
	testkit.Must(t, os.Symlink("../sw2/other", c.path("tree/hosts/sw1/link")))
	for _, options := range []string{
		"", "keep_newline: true, follow_dir_links: true", "keep_newline: ['keys/*.pem', motd, ./text]", "template: true, render_default: jinja",
	} {
		c.configure("nodegroups: {leaves: 'sw* and not sw2', spines: 'L@sw2'}\next_pillar: [file_tree: {root_dir: $DIR/tree, " + options + "}]")
		c.equalButForOrder(pillarJob{ID: "sw1"})
	}
	c.equalButForOrder(pillarJob{ID: "sw3"})
	c.write("proxy", testkit.ReadFile(t, c.path("proxy"))+"pillarenv: base")
	c.configure("pillar_roots: {base: [$DIR/pillar, $DIR/none, $DIR/more]}\next_pillar: [file_tree: {root_dir: relative}]")
	c.equal(pillarJob{ID: "sw1", PillarEnv: "base"})
}

func TestVault(t *testing.T) {
	c := newCompiler(t)
	v := harness.StartVault(c.ctx, t)
	v.Post("secret/data/net/sw1", `{"data": {"snmp": {"community": "of-sw1"}, "vlans": [1, 2]}}`)
	v.Post("old/net/roles/leaf", `{"users": ["ann"], "key": "of-leaf"}`)
	v.Post("old/net/roles/edge", `{"users": ["bob"], "key": "of-edge"}`)
	c.write("pillar/top.sls", "base: {'*': [roles]}")
	c.write("pillar/roles.sls", "device: {roles: [leaf, edge], more: [leaf, none]}")
	login := fmt.Sprintf("vault: {url: %q, config_location: local, auth: {method: token, token: %s}}\n", v.URL, v.Post("auth/token/create", `{"policies": ["net"]}`).Auth.Token)
	c.configure(login + `
ext_pillar:
  - vault: path=secret/net/{minion}
  - vault: {conf: path=secret/data/net/eos, nesting_key: eos}
  - vault: {conf: "path=old/net/roles/{pillar[device][roles]}", nesting_key: roles, merge_lists: true}
  - vault: {conf: "path=old/net/roles/{pillar[device][roles][0]}", nesting_key: first}
  - vault: {conf: "path=old/net/roles/{pillar[device][more]} optional", nesting_key: some}
  - vault: {conf: "path=secret/net/{pillar[nothing]} optional", nesting_key: none}
`)
	if got := c.equal(pillarJob{ID: "sw1"}); !strings.Contains(got, "['ann', 'bob']") || !strings.Contains(got, "of-sw1") {
		t.Error(got)
	}
	for conf, want := range map[string]string{
		"secret/net/gone": "there is no secret", "secret/other/eos optional": "403 Forbidden", "typo/net/eos optional": "403 Forbidden",
	} {
		c.configure(login + "ext_pillar: [vault: path=" + conf + "]")
		if got := c.goproxy("sw1", "pillar.items"); !got.failed || !strings.Contains(got.said, want) {
			t.Errorf("%s: %s", conf, got.said)
		}
	}
	c.configure(fmt.Sprintf("vault: {url: %q, auth: {token: root}}\next_pillar: [vault: path=typo/net/eos optional]", v.URL))
	if got := c.goproxy("sw1", "pillar.items"); !got.failed || !strings.Contains(got.said, "no secrets engine") {
		t.Error(got.said)
	}
}
