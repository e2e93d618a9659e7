package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/source/external"
	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
)

func TestAViewOutlastsPushes(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"f": "old", "unread": "old"})
	repo.Branch("dev", "master")
	s := fetched(t, repo.URL(), oneRemote)
	old, before := s.files(), repo.Requests()
	if testkit.Must(t, s.fetch()); s.files() != old || repo.Requests() != before+1 {
		t.Errorf("a fetch of nothing took %d requests, or gave another tree", repo.Requests()-before)
	}
	repo.DeleteBranch("dev")
	for i := range MaxPacks + 1 {
		repo.ForcePush("master", gittest.Files{"f": fmt.Sprint(i)})
		testkit.Must(t, s.fetch())
		wantText(t, s.files(), "base", "f", fmt.Sprint(i))
	}
	if packs := s.onDisk("*.pack"); len(packs) != 2 || s.files().HasEnv("dev") {
		t.Errorf("there are %d packs, and the environments %q", len(packs), s.files().Envs())
	}
	testkit.Must(t, os.RemoveAll(filepath.Join(s.dir, "state")))
	wantText(t, old, "dev", "unread", "old")
}

func TestAFailedFetchLeavesTheCopyStale(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"f": "text"})
	s := mustOpen(t, t.TempDir(), repo.URL(), oneRemote)
	repo.SetDown(true)
	for _, err := range []error{s.view().Stale, s.fetch(), s.view().Stale} {
		if !errors.Is(err, external.ErrNoCopy) {
			t.Errorf("without a copy, the error is %v", err)
		}
	}
	wantUnreadable(t, s.files(), "base", "f", "503")
	repo.SetDown(false)
	testkit.Must(t, s.fetch())

	repo.SetDown(true)
	other := mustOpen(t, s.dir, repo.URL(), oneRemote)
	testkit.Must(t, other.view().Stale)
	files := other.files()
	wantText(t, files, "base", "f", "text")
	wantError(t, other.fetch(), "503")
	if stale := other.view().Stale; stale == nil || errors.Is(stale, external.ErrNoCopy) || other.files() != files {
		t.Errorf("with a copy, the error is %v", stale)
	}
	repo.SetDown(false)
	if testkit.Must(t, other.fetch()); other.view().Stale != nil || repo.Packs() != 1 {
		t.Errorf("%v, after %d packs", other.view().Stale, repo.Packs())
	}
}

func TestADamagedCopyIsMadeAgain(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"f": "text"})
	half := func(text string) string { return text[:len(text)/2] }
	zeros := func(text string) string { return half(text) + strings.Repeat("\x00", len(text)-len(text)/2) }
	for _, c := range []struct {
		pattern string
		damage  func(string) string
	}{
		{"*.pack", half}, {"*.pack", zeros}, {"*.idx", half}, {"*.idx", zeros}, {"manifest.json", half},
		{"manifest.json", func(text string) string { return strings.Replace(text, `"version":1`, `"version":2`, 1) }},
	} {
		s := fetched(t, repo.URL(), oneRemote)
		file := s.onDisk(c.pattern)[0]
		testkit.WriteFile(t, file, c.damage(testkit.ReadFile(t, file)))
		next := mustOpen(t, s.dir, repo.URL(), oneRemote)
		if read, err := next.files().Read("base", "f"); err == nil {
			t.Errorf("a damaged %s gives %q", c.pattern, read.Text)
		}
		testkit.Must(t, next.fetch())
		wantText(t, next.files(), "base", "f", "text")
		if left := s.onDisk("*"); len(left) != 4 {
			t.Errorf("after a damaged %s, there are %q", c.pattern, left)
		}
	}
}

func TestProcessesShareACopyWhileJobsRead(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	repo.Commit("master", gittest.Files{"a": "0", "b/c": "0"})
	sites := []*site{mustOpen(t, dir, repo.URL(), oneRemote), mustOpen(t, dir, repo.URL(), oneRemote), mustOpen(t, dir, repo.URL(), oneRemote)}
	const rounds = 5
	for round := range rounds {
		text := fmt.Sprint(round + 1)
		repo.Commit("master", gittest.Files{"a": text, "b/c": text})
		var group sync.WaitGroup
		for i := range 3 * len(sites) {
			group.Go(func() {
				s := sites[i%len(sites)]
				if err := s.fetch(); err != nil {
					t.Error(err)
				}
				wantText(t, s.files(), "base", []string{"a", "b/c"}[i%2], text)
			})
		}
		group.Wait()
	}
	if repo.Packs() != rounds {
		t.Errorf("%d packs for %d pushes", repo.Packs(), rounds)
	}
	for _, path := range append(sites[0].onDisk("*"), sites[0].onDisk(".")...) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private (%v)", path, err)
		}
	}
}

func TestAFolderMayBeAShallowCheckout(t *testing.T) {
	t.Parallel()
	repo, checkout := gittest.New(t), t.TempDir()
	lost := repo.Commit("master", gittest.Files{"f": "old"})
	edge := repo.Commit("master", gittest.Files{"f": "new"})
	testkit.Must(t, os.Remove(filepath.Join(repo.Dir, "objects", lost[:2], lost[2:])))
	wantError(t, mustOpen(t, t.TempDir(), repo.Dir, oneRemote).fetch(), "its object "+lost)
	wantError(t, mustOpen(t, t.TempDir(), checkout, oneRemote).fetch(), "there is no git repository in that folder")
	testkit.WriteFile(t, filepath.Join(repo.Dir, "shallow"), edge+"\n")
	testkit.Must(t, os.Rename(repo.Dir, filepath.Join(checkout, ".git")))
	wantText(t, fetched(t, checkout, oneRemote).files(), "base", "f", "new")
}

func TestAFetchHasASizeLimit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"f": "text"})
	s := mustOpen(t, t.TempDir(), repo.Dir, oneRemote)
	a, _, err := parseAddress(repo.Dir)
	testkit.Must(t, err)
	shareRepository(s.host, a, login{}).store.maxFetch = 50
	wantError(t, s.fetch(), "larger than 50 bytes")
	if left := s.onDisk("*.pack"); len(left) > 0 {
		t.Error(left)
	}
}
