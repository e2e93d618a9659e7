//go:build interop

package sources

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStack(t *testing.T) {
	c := newCompiler(t)
	for name, text := range map[string]string{
		"stack.cfg": "# a comment\ncore.yml\n\nroles/{{ __grains__['role'] }}/*.yml\n{{ undefined }}/none.yml\nminions/{{ minion_id }}.yml\n",
		"core.yml": "{% from 'macros.j2' import twice %}\ncore: {{ twice(2) }}\nblank: '{{ undefined }}'\nname: {{ ymlpath.split('/')[-1] }}\n" +
			"cfg: {{ __stack__['cfg_path'] }}\nanchor: &a {x: 1}\nalias: *a\nenv: {{ [pillarenv, __opts__['saltenv'], __opts__['custom']] | json }}\nbanner: |\n  last line\n",
		"macros.j2":              "{% macro twice(n) %}{{ 2 * n }}{% endmacro %}",
		"roles/leaf/10.yml":      "order: [10]\nanchor: {y: 2}\nrole: {{ __salt__['grains.get']('role') }}",
		"roles/leaf/2.yml":       "order: [2]\nseen: {{ __stack__['traverse'](stack, 'anchor:y', 'none') }}\n{% do stack.update({'done': true}) %}",
		"roles/leaf/.hidden.yml": "hidden: true",
		"roles/leaf/empty.yml":   "",
		"minions/sw1.yml":        "order: [{__: merge-first}, sw1]\nprinted: {{ stack.anchor }}",
		"list.cfg":               "- core.yml\n{% if stack.get('core') %}- minions/*.yml{% endif %}\n",
		"dev/env.cfg":            "env.yml",
		"dev/env.yml":            "from: dev",
	} {
		c.write("stack/"+name, text)
	}
	const settings = "custom: 7\njinja_env: {trim_blocks: true}\n"
	c.configure(settings + "ext_pillar: [stack: [$DIR/stack/stack.cfg, $DIR/stack/list.cfg]]")
	c.equal(pillarJob{ID: "sw1"})
	c.equal(pillarJob{ID: "sw2", SaltEnv: "dev"})
	c.configure(settings + `
ext_pillar:
  - stack:
      grains:role: {leaf: $DIR/stack/list.cfg, spine: $DIR/stack/stack.cfg}
      pillar:kind: {5: [$DIR/stack/stack.cfg]}
      opts:pillarenv: {__env__: $DIR/stack/__env__/env.cfg}
`)
	c.equal(pillarJob{ID: "sw1", Inline: `{"kind": 5}`})
	if got := c.equal(pillarJob{ID: "sw1", PillarEnv: "dev"}); !strings.Contains(got, "'from': 'dev'") {
		t.Error(got)
	}
}

// drawLayer returns JSON with few keys and values, so that layers often meet.
func drawLayer(random *rand.Rand, depth int) string {
	strategy := func() string {
		return fmt.Sprintf(`"__": %q`, []string{"merge-last", "merge-first", "overwrite", "remove"}[random.IntN(4)])
	}
	var parts []string
	switch kind := random.IntN(10); {
	case depth == 0 || kind < 2:
		return []string{"1", "2", `"a"`, "null", "true", "1.0"}[random.IntN(6)]
	case kind < 5:
		if random.IntN(2) == 0 {
			parts = append(parts, "{"+strategy()+"}")
		}
		for range random.IntN(4) {
			parts = append(parts, drawLayer(random, random.IntN(2)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if random.IntN(2) == 0 {
		parts = append(parts, strategy())
	}
	for _, key := range random.Perm(3)[:random.IntN(4)] {
		parts = append(parts, fmt.Sprintf(`"k%d": %s`, key, drawLayer(random, depth-1)))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func TestStackMergesAsSaltDoes(t *testing.T) {
	c := newCompiler(t)
	random := rand.New(rand.NewPCG(18, 0))
	for layer := range 4 {
		var text strings.Builder
		for draw := range 500 {
			fmt.Fprintf(&text, "draw%d: %s\n", draw, drawLayer(random, 3))
		}
		c.write(fmt.Sprintf("stack/%d.yml", layer), text.String())
	}
	c.write("stack/stack.cfg", "*.yml")
	c.configure("ext_pillar: [stack: $DIR/stack/stack.cfg]")
	c.equal(pillarJob{ID: "sw1"})
}
