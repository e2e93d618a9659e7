package source_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
)

func TestTreeDigestGoesByContentAlone(t *testing.T) {
	large := strings.Repeat("x", tree.MaxEagerFile)
	base := salttest.Files{
		"goproxy.yml":  "state_dir: salt/state\nlocal_dirs: [salt/backups, .]\n",
		"salt/ntp.sls": "a: 1\nb: 2\n", "salt/large.json": large + "1", "pillar/top.sls": "base: {}\n",
	}
	digestWith := func(t *testing.T, changes salttest.Files) string {
		files := maps.Clone(base)
		maps.Copy(files, changes)
		maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
		snapshot, err := source.Load(t.Context(), salttest.Chdir(t, files), salttest.Getenv(t, ""), nil)
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(snapshot.TreeDigests())
	}
	want := digestWith(t, nil)
	for name, c := range map[string]struct {
		changes salttest.Files
		differs bool
	}{
		"line ends":    {changes: salttest.Files{"salt/ntp.sls": "\ufeffa: 1\r\nb: 2\r\n"}},
		"litter":       {changes: salttest.Files{"salt/.ntp.sls.swp": "x", "salt/ntp.sls~": "x", "salt/_modules/a.pyc": "x", "pillar/.venv/a.py": "x"}},
		"outputs":      {changes: salttest.Files{"salt/state/jobs.db": "x", "salt/backups/sw1.cfg": "x"}},
		"an edit":      {salttest.Files{"salt/ntp.sls": "a: 1\nb: 3\n"}, true},
		"a large edit": {salttest.Files{"salt/large.json": large + "2"}, true},
		"a rename":     {salttest.Files{"salt/ntp.sls": "", "salt/time.sls": base["salt/ntp.sls"]}, true},
		"a move":       {salttest.Files{"salt/ntp.sls": "", "pillar/ntp.sls": base["salt/ntp.sls"]}, true},
		"a new file":   {salttest.Files{"salt/vlans.yml": "x"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			if differs := digestWith(t, c.changes) != want; differs != c.differs {
				t.Errorf("the digest differs: %t, want %t", differs, c.differs)
			}
		})
	}
}
