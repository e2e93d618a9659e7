package python

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"goproxy/test/internal/rig"
)

func TestAnUndoWorksWhileThePythonIsBroken(t *testing.T) {
	const grains = "__proxyenabled__ = ['*']\ndef role(): return %s\n"
	for name, c := range map[string]struct{ file, text, said string }{
		"an import fails":     {"salt/_modules/mine.py", "import gone\n", "mine.py:1: ModuleNotFoundError"},
		"grains raise":        {"salt/_grains/role.py", fmt.Sprintf(grains, "1 / 0"), "role.py:2: ZeroDivisionError"},
		"a returner is gone":  {"salt/_returners/mine.py", "def (\n", "mine.py:1: SyntaxError"},
		"Starlark is broken":  {"salt/_modules/star.star", "def (\n", "star.star:1"},
		"Python is not there": {"goproxy.yml", rig.Settings + "return: mine\npython: bin/gone\n", "cannot run"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFleet(t, 1, "return: mine\n")
			s.Write("salt/_grains/role.py", fmt.Sprintf(grains, "{'role': 'spine'}"))
			s.Write("salt/_returners/mine.py", "def returner(ret): pass\n")
			old := s.Switches[0].Running()
			expect(s, call(0, `\+vlan 11`, "net.load_config", "text=vlan 11"))
			jid := regexp.MustCompile(`\d{20}`).FindString(s.Expect(0, "", "jobs").Stdout)
			s.Write(c.file, c.text)
			if got := s.Do("call", "-d", "sw1", "net.load_config", "text=vlan 12"); got.Code == 0 {
				t.Errorf("a change has run: %+v", got)
			}
			s.Do("call", "--target", "not G@role:spine", "net.rollback")
			if commits := s.Switches[0].Commits(); commits != 1 {
				t.Errorf("got %d commits; a target must not go by missing grains", commits)
			}
			expect(s, command(0, c.said, "rollback", jid))
			if now := s.Switches[0].Running(); now != old {
				t.Errorf("the switch has\n%s", now)
			}
		})
	}
}

func TestAnUndoKeepsThePythonThatGivesTheLogin(t *testing.T) {
	s := newFleet(t, 1, "")
	s.Write("salt/_modules/mine.py", "def login(): return 'sw1'\n")
	s.Write("pillar/top.sls", "base: {sw1: [{{ salt['mine.login']() }}]}\n")
	expect(s, call(0, `\+vlan 11`, "net.load_config", "text=vlan 11"))
	s.Write("salt/_modules/broken.py", "import gone\n")
	expect(s, call(0, `broken.py:1`, "net.rollback"))
	if now := s.Switches[0].Running(); strings.Contains(now, "vlan 11") {
		t.Errorf("the switch has\n%s", now)
	}
}
