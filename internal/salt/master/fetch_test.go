package master_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"goproxy/internal/salt/master"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/value"
)

func TestPillarIsHeldUntilItMayDiffer(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m, edition := newMinion(t, salt.Config()), 0
		fetches := func(grains *value.Dict, whole bool) bool {
			t.Helper()
			edition++
			salt.SetPillar("sw1", value.NewDict("edition", edition))
			pillar, err := m.CachedPillar(t.Context(), master.Query{ID: "sw1", Grains: grains, Whole: whole})
			must(t, err)
			return pillar.Get("edition") == edition
		}
		static := value.NewDict("id", "sw1")
		for _, step := range []struct {
			name                   string
			grains                 *value.Dict
			whole, expire, fetches bool
		}{
			{name: "first", grains: static, fetches: true},
			{name: "again", grains: static},
			{name: "the device's grains", grains: value.NewDict("os", "eos", "uptime", 1), whole: true, fetches: true},
			{name: "a later uptime", grains: value.NewDict("os", "eos", "uptime", 2), whole: true},
			{name: "fewer grains", grains: static},
			{name: "expired", grains: static, expire: true, fetches: true},
		} {
			if step.expire {
				m.Expire("sw1")
			}
			if got := fetches(step.grains, step.whole); got != step.fetches {
				t.Errorf("%s: fetched is %v", step.name, got)
			}
		}
		if asked := salt.Requests("_pillar"); !asked[len(asked)-1].Load.Get("grains").(*value.Dict).Has("os") {
			t.Error("the master was made to forget the device's grains")
		}
	})
}

func TestBrokenPillarIsAnErrorAndIsNotHeld(t *testing.T) {
	t.Parallel()
	salt := openMaster(t)
	m, query := newMinion(t, salt.Config()), master.Query{ID: "sw1", Grains: &value.Dict{}}
	salt.SetPillar("sw1", value.NewDict("_errors", value.NewList("Rendering SLS 'bgp' failed")))
	_, err := m.CachedPillar(t.Context(), query)
	wantError(t, err, "Rendering SLS 'bgp' failed")
	if known := m.Cached("sw1").Pillar(); known != nil {
		t.Errorf("targets would go by %v", known)
	}
	salt.SetPillar("sw1", value.NewDict("asn", 1))
	if pillar, err := m.CachedPillar(t.Context(), query); err != nil || !pillar.Has("asn") {
		t.Errorf("once mended it is %v, %v", pillar, err)
	}
}

func TestWhatCannotBeFetchedIsAnError(t *testing.T) {
	read := func(m *minion) error {
		_, err := m.Files().Read("base", "a/b.sls")
		return err
	}
	list := func(m *minion) error {
		files := m.Files()
		files.Envs()
		files.Names("base")
		return files.Err()
	}
	fetchers := map[string]func(*minion) error{
		"_file_hash": read, "_serve_file": read, "_file_envs": list, "_file_list": list, "_dir_list": list,
		"_pillar": func(m *minion) error {
			_, err := m.CachedPillar(m.t.Context(), master.Query{ID: "sw1", Grains: &value.Dict{}})
			return err
		},
		"_master_opts": func(m *minion) error {
			_, err := m.Options(m.t.Context())
			return err
		},
		"_master_tops": func(m *minion) error {
			_, err := m.Tops(m.t.Context(), "sw1", "", &value.Dict{})
			return err
		},
	}
	type trial struct {
		command string
		fault   mastertest.Fault
	}
	trials := map[string]trial{}
	for command := range fetchers {
		trials[command+" fails"], trials[command+" is dropped"] = trial{command, mastertest.Fail}, trial{command, mastertest.Drop}
	}
	trials["_pillar stalls"], trials["_file_hash stalls"] = trial{"_pillar", mastertest.Stall}, trial{"_file_hash", mastertest.Stall}
	together(t, trials, func(t *testing.T, c trial) {
		salt := openMaster(t)
		salt.SetFile("base", "a/b.sls", "text")
		salt.Break(c.command, c.fault)
		if c.fault == mastertest.Stall {
			wantError(t, fetchers[c.command](newMinion(t, salt.Config()+"request_channel_timeout: 1\n")), "request_channel_timeout")
			return
		}
		m := newMinion(t, salt.Config())
		if err := fetchers[c.command](m); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v, want an error that does not say the file is missing", err)
		}
		salt.Inject(nil)
		must(t, fetchers[c.command](m))
	})
}

func (m *minion) wantFile(name, want string) {
	m.t.Helper()
	file, err := m.Files().Read("base", name)
	must(m.t, err)
	if file.Text != want {
		m.t.Errorf("%s has %.40q, want %.40q", name, file.Text, want)
	}
}

func TestFilesAreCachedByHash(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m, long := newMinion(t, salt.Config()), strings.Repeat("é ", mastertest.ChunkSize)
		salt.SetFile("base", "long", long)
		salt.SetFile("base", "empty", "")
		m.wantFile("long", long)
		m.wantFile("empty", "")
		downloads := len(salt.Requests("_serve_file"))
		salt.Restart()
		m.wantFile("long", long)
		if again := len(salt.Requests("_serve_file")) - downloads; again > 0 {
			t.Errorf("an unchanged file took %d more downloads", again)
		}
		salt.SetFile("base", "long", "edited")
		m.wantFile("long", "edited")
		salt.RemoveFile("base", "long")
		if _, err := m.Files().Read("base", "long"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a file that is gone gives %v", err)
		}
	})
}

func TestAFileEditedDuringItsDownloadIsNotTorn(t *testing.T) {
	t.Parallel()
	salt, edited := openMaster(t), strings.Repeat("new\n", mastertest.ChunkSize)
	salt.SetFile("base", "acl", strings.Repeat("old\n", mastertest.ChunkSize))
	salt.Inject(func(r mastertest.Request) mastertest.Fault {
		if r.Load.Get("loc") == mastertest.ChunkSize {
			salt.SetFile("base", "acl", edited)
		}
		return mastertest.None
	})
	newMinion(t, salt.Config()).wantFile("acl", edited)
}

func TestOptionsAreFetchedAgainAfterARestart(t *testing.T) {
	everyProtocol(t, func(t *testing.T, salt *mastertest.Master) {
		m := join(t, salt, "")
		first, err := m.Options(t.Context())
		must(t, err)
		if again, _ := m.Options(t.Context()); again != first || len(salt.Requests("_master_opts")) != 1 {
			t.Error("unchanged options were fetched again")
		}
		salt.SetOption("state_top", "other.sls")
		salt.Restart()
		m.awaitSubscription(salt)
		if options, err := m.Options(t.Context()); options.Get("state_top") != "other.sls" {
			t.Errorf("after a restart they are %v, %v", options, err)
		}
	})
}
