package cluster

import (
	"net/http"
	"testing"
)

func TestAPayloadIsNeverReadAsCode(t *testing.T) {
	s := newHookSite(t, 1)
	in := s.start()
	const (
		inline = "name:\n  netconfig.managed:\n    - template_source: hostname {{ pillar.name|trim }}\n"
		quoted = "name:\n  module.run:\n    - net.load_config: [text: \"hostname {{ pillar.name|lower }}\"]\n"
	)
	for sls, names := range map[string][]string{
		inline: {`a{{"%c"%10}}hostname evil`, "a{% for i in 'ab' %}{% endfor %}", "a{#b#}"},
		quoted: {`a\nhostname evil`, `a\X0Ahostname evil`, `a\u000dhostname evil`},
	} {
		s.Write("salt/name.sls", sls)
		for _, name := range names {
			jid := deliver(in, http.StatusAccepted, "name", name, "sw1")
			s.wantLoaded("")
			s.Expect(0, "name.sls:3: the webhook's payload has", "jobs", jid)
		}
	}

	// It stays text where the config's template prints it, and so do other braces and backslashes anywhere.
	s.Write("salt/name.jinja", "hostname {{ name }}")
	want := ""
	for _, c := range [][2]string{
		{"name: {netconfig.managed: [template_source: '{% raw %}hostname {{ pillar.name }}{% endraw %}']}", `a{{1}}\n`},
		{"name: {netconfig.managed: [template_name: salt://name.jinja, context: {name: {{ pillar.name|json }} }]}", `b{%1%}\n`},
		{inline, `c{1}\user`},
	} {
		s.Write("salt/name.sls", c[0])
		deliver(in, http.StatusAccepted, "name", c[1], "sw1")
		s.wantLoaded(want + c[1])
		want += c[1] + " "
	}
}
