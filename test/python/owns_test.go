package python

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

func TestStaleLinesBesidePython(t *testing.T) {
	s := newFleet(t, 1, "")
	ticket := filepath.Join(s.Dir, "ticket")
	s.Write("salt/_states/site.py", `
def _done(name, result=True):
    return {"name": name, "result": result, "changes": {}, "comment": ""}
def loads(name):
    __salt__["net.load_config"](text="vlan 20", test=__opts__["test"])
    return _done(name)
def owns_first(name):
    __states__["netconfig.managed"]("a", template_source="vlan 10", owns=["vlan *"])
    return loads(name)
def shy(name):
    return _done(name, None) if __opts__["test"] else loads(name)
`)
	s.Write("salt/_modules/site.py", `
def load(test=False):
    return __salt__["net.load_config"](text="vlan 20", test=test)
def open_ticket(path):
    open(path, "w").close()
`)
	s.Write("salt/top.sls", "base: {'*': [vlan, other]}\n")
	const owner = "vlan: {netconfig.managed: [template_source: vlan 10, owns: ['vlan *']]}"
	for _, c := range []struct{ owner, other, refusal string }{
		{owner, "o: site.loads", ""},
		{owner, "o: {module.run: [site.load: []]}", ""},
		{"vlan: site.owns_first", "o: test.nop", ""},
		{owner, "o: site.shy", `saved plan.*the state 'o' may need the lines too: it goes by __opts__`},
		{owner, "o: {module.run: [site.open_ticket: ['" + ticket + "']]}", `saved plan.*site.open_ticket is Python`},
	} {
		_, err := s.Switches[0].Exec("configure", "vlan 10,20,30")
		testkit.Must(t, err)
		s.Write("salt/vlan.sls", c.owner)
		s.Write("salt/other.sls", c.other)
		code, want := 0, "\nvlan 10,20\n"
		if c.refusal != "" {
			code, want = 1, "\nvlan 10,20,30\n"
		}
		expect(s, call(code, c.refusal, "state.apply", "vlan"))
		if now := s.Switches[0].Running(); !strings.Contains(now, want) {
			t.Errorf("with %s and %s the switch has\n%s", c.owner, c.other, now)
		}
	}
	if _, err := os.Stat(ticket); err == nil {
		t.Error("a rehearsal has called a function that cannot know of it")
	}
}
