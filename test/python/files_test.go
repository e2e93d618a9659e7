package python

import (
	"strings"
	"testing"

	"goproxy/test/internal/rig"
)

func TestFilesThatAreNotUTF8(t *testing.T) {
	s := newFleet(t, 1, "")
	s.Write("salt/_modules/table.bin", "\x80\r\n\x00")
	s.Write("salt/_modules/old.py", "# coding: latin-1\r\nimport pathlib\r\ndef f():\r\n\treturn 'caf\xe9 ' + pathlib.Path(__file__).with_name('table.bin').read_bytes().hex()\r\n")
	expect(s, call(0, `café 800d0a00`, "old.f"))
	s.Write("salt/_modules/sites.csv", "<<<<<<< HEAD\nams\n")
	expect(s, call(2, `sites.csv:1: .*merge conflict.*'_modules/sites.csv'`, "old.f"))
	s.Write("salt/_modules/sites.csv", strings.Repeat("\x80", 8<<20+1))
	expect(s, call(2, `sites.csv: .*size of a file that is not text`, "old.f"))
}

func TestADaemonNoticesEditsBesideTheModules(t *testing.T) {
	for file, function := range map[string]string{
		"own/modules/apart.py": "apart.f", "own/modules/star.star": "star.f", "salt/_modules/table.bin": "mine.f", "salt/_modules/new.csv": "mine.f",
	} {
		t.Run(file, func(t *testing.T) {
			s := newFleet(t, 1, "module_dirs: [own]\n"+rig.API)
			for _, name := range []string{"own/modules/apart.py", "own/modules/star.star", "salt/_modules/mine.py"} {
				s.Write(name, "def f(): return 1\n")
			}
			s.Write("salt/_modules/table.bin", "\x80")
			words := []string{"call", "--server", s.Run().Await(`(https?://127.0.0.1:\d+)`), "-d", "sw1", function}
			env := map[string]string{"GOPROXY_TOKEN": rig.Token}
			if got := rig.RunIn(t, env, words...); !got.Has(0, `1`) {
				t.Fatalf("got %+v", got)
			}
			s.Write(file, "def f(): return 22\n")
			if got := rig.RunIn(t, env, words...); !got.Has(1, `has changed since goproxy started`) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
