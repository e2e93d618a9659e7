package python

import "testing"

// The module works as those of public trees do: it renders parts, tidies them, and renders them into a whole.
func TestRenderedTextIsJudgedAfterPythonHasTidiedIt(t *testing.T) {
	s := newFleet(t, 1, "")
	s.Write("salt/data.yaml", "rd: 65000:10\ntwo: \"db-01\\nshutdown\"\nempty: ''\n")
	s.Write("salt/_modules/parts.py", `
def _render(text, **context):
    lines = __salt__["file.apply_template_on_contents"](text, "jinja", context, None, "base").splitlines()
    return "\n".join(line for line in lines if line.strip())

def load(line):
    data = __salt__["slsutil.renderer"]("salt://data.yaml")
    part = _render("interface Ethernet1\n\n" + line, label=lambda n: f"V{n}", **data)
    return __salt__["net.load_config"](text=_render("{% for p in parts %}\n{{ p }}\n{% endfor %}", parts=[part, "vlan 9\n name x"]))
`)
	expect(s,
		call(1, "base 60 number.*put it in quotes", "parts.load", "description {{ rd }}"),
		call(1, "prints a value that has a line break", "parts.load", "description {{ two }}"),
		call(1, "prints an empty value in the place of a password", "parts.load", "snmp-server community {{ empty }} ro"),
		call(0, `\+   description V7.*`, "parts.load", "description {{ label(7) }}"),
	)
}
