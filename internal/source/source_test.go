package source_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"goproxy/internal/redact"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
	"goproxy/templates"
	"goproxy/value"
)

// evaluator renders templates that call no function, and finds no control proxy.
type evaluator struct{}

func (evaluator) Render(_ context.Context, s *source.Snapshot, _ *templates.Trace, use func(*render.Renderer) error) error {
	return use(rendererOver(s, s.Files()))
}

func (evaluator) Controls(context.Context, *source.Snapshot, string) ([]string, bool, error) {
	return nil, false, nil
}

func rendererOver(s *source.Snapshot, files *tree.Snapshot) *render.Renderer {
	return &render.Renderer{Config: s.Config(), Files: files, Templates: templates.NewRenderer(), ID: "sw1", Masker: &redact.Masker{Key: func() []byte { return []byte("key") }}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, config string, files salttest.Files) *source.Snapshot {
	t.Helper()
	dir := salttest.Chdir(t, files)
	salttest.Write(t, salttest.Files{"goproxy.yml": salttest.NoWait + "state_dir: state\n" + config})
	s, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	must(t, err)
	return s
}

func refresh(t *testing.T, s *source.Snapshot) *source.Snapshot {
	t.Helper()
	next, err := s.Refresh(t.Context())
	must(t, err)
	return next
}

func join(t *testing.T, files salttest.Files) (*source.Snapshot, *mastertest.Master) {
	t.Helper()
	m := mastertest.Start(t, mastertest.Options{AutoAccept: true})
	local := load(t, m.Config()+"id: sw1\npki_dir: pki\n", files)
	mastertest.WriteKeys(t, "pki")
	s, err := local.Join(t.Context())
	must(t, err)
	t.Cleanup(s.Close)
	s.Master().SetIDs([]string{"sw1"})
	return refresh(t, s), m
}

func queryOf(s *source.Snapshot) source.PillarQuery {
	r := rendererOver(s, s.PillarFiles())
	return source.PillarQuery{
		ID: "sw1", Grains: &value.Dict{}, Masker: r.Masker, Renderer: func() *render.Renderer { return r },
		Roster: source.RosterEntry{Pillar: value.NewDict("site", "ams")},
	}
}

func TestBothBackEndsGiveTheSameInputs(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *source.Snapshot{
		"local": func(t *testing.T) *source.Snapshot {
			return load(t, "", salttest.Files{"salt/ntp.sls": "a: 1\r\n", "salt/_modules/m.py": "def f(): pass", "pillar/top.sls": "base: {sw1: [p]}", "pillar/p.sls": "password: correct-horse"})
		},
		"master": func(t *testing.T) *source.Snapshot {
			s, m := join(t, salttest.Files{"salt/ntp.sls": "not: this"})
			m.SetFile("base", "ntp.sls", "a: 1\r\n")
			m.SetFile("base", "_modules/m.py", "def f(): pass")
			m.SetPillar("sw1", value.NewDict("password", "correct-horse"))
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			if file, err := s.Files().SLS("", "ntp"); file.Text != "a: 1\n" || err != nil {
				t.Errorf("the file is %q, with %v", file.Text, err)
			}
			if _, err := s.Files().SLS("", "none"); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("a missing file gave %v", err)
			}
			if ids, err := s.Inventory(t.Context(), evaluator{}); fmt.Sprint(ids) != "[sw1]" || err != nil {
				t.Errorf("the inventory is %v, with %v", ids, err)
			}
			if modules, err := s.Python(nil, source.Fresh); len(modules) != 1 || err != nil {
				t.Errorf("the modules are %v, with %v", modules, err)
			}
			q := queryOf(s)
			pillar, err := s.Pillar(t.Context(), q)
			if got := value.Repr(pillar); got != "{'password': 'correct-horse', 'site': 'ams'}" || err != nil || !redact.IsMasked(q.Masker.Mask("correct-horse")) {
				t.Errorf("the pillar is %s, with %v, and shows as %s", got, err, q.Masker.Mask(got))
			}
			q.Current, q.Override = pillar, value.NewDict("inline", 1)
			fresh, err := s.FreshPillar(t.Context(), q)
			if fresh.Len() != 3 || fresh.Get("inline") != 1 || pillar.Has("inline") || err != nil {
				t.Errorf("the fresh pillar is %s, with %v", value.Repr(fresh), err)
			}
		})
	}
}

func TestARevisionChangesWithTheFilesAndTheConfiguration(t *testing.T) {
	s := load(t, "", salttest.Files{"salt/a.sls": "old", "pillar/a.sls": "old"})
	first, seen := s, map[string]bool{"": true, s.Revision().ID: true}
	if next := refresh(t, s); next.Revision().ID != s.Revision().ID {
		t.Error("the revision changed, though no file did")
	}
	for _, name := range []string{"salt/a.sls", "pillar/a.sls", "salt/b.sls"} {
		salttest.Write(t, salttest.Files{name: "newer"})
		if s = refresh(t, s); seen[s.Revision().ID] {
			t.Errorf("an edit to %s kept the revision", name)
		}
		seen[s.Revision().ID] = true
	}
	reloaded, err := source.Load(t.Context(), ".", salttest.Getenv(t, ""), s)
	if must(t, err); seen[reloaded.Revision().ID] {
		t.Error("a reload kept the revision")
	}
	if file, _ := first.Files().Read("", "a.sls"); file.Text != "old" {
		t.Errorf("an old snapshot reads %q", file.Text)
	}
}

func TestTheFirstInventoryWithIDsWins(t *testing.T) {
	const top = "base: {c: [], 'x*': []}"
	for want, c := range map[string]struct{ config, roster string }{
		"[a] <nil>": {"devices: [a]", "b:"},
		"[b] <nil>": {"", "b:"},
		"[c] <nil>": {"id: only-a-minions", ""},
		"[d] <nil>": {"proxy: {proxytype: deltaproxy, ids: [d, d]}", ""},
		"[] listing the devices: the roster failed to render": {"", "{{ nothing }}"},
		`[] listing the devices: "e*" is not one device's id`: {"", "e*:"},
	} {
		ids, err := load(t, c.config, salttest.Files{"roster": c.roster, "pillar/top.sls": top}).Inventory(t.Context(), evaluator{})
		if got := fmt.Sprintf("%v %v", ids, err); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAMastersPillarIsCachedAndNeverEmptyAfterAFailure(t *testing.T) {
	s, m := join(t, nil)
	q := queryOf(s)
	fetch := func(wantRequests int) error {
		t.Helper()
		_, err := s.Pillar(t.Context(), q)
		if got := len(m.Requests("_pillar")); got != wantRequests {
			t.Errorf("the master has had %d requests, want %d", got, wantRequests)
		}
		return err
	}
	must(t, fetch(1))
	version := s.PillarVersion("sw1")
	if must(t, fetch(1)); !s.AwaitsGrains("sw1") {
		t.Error("the device has given no grains yet")
	}
	q.HasDeviceGrains = true
	if must(t, fetch(2)); s.AwaitsGrains("sw1") || s.PillarVersion("sw1") == version {
		t.Error("the device's grains did not reach the cache")
	}
	s.ExpirePillar("sw1")
	if q.GrainsErr = errors.New("broken grains"); !errors.Is(fetch(2), q.GrainsErr) {
		t.Error("incomplete grains were not refused")
	}
	q.GrainsErr = nil
	if m.Break("_pillar", mastertest.Fail); fetch(3) == nil {
		t.Error("a master that failed gave a pillar")
	}
}
