package mirror_test

import (
	"fmt"
	"net/http/cgi" //nolint:gosec // it runs git's own server for this test
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"goproxy/internal/backup"
	"goproxy/internal/mirror"
	"goproxy/internal/source"
	"goproxy/internal/source/git/gittest"
	"goproxy/internal/statedir"
)

// host is a configuration with a mirror.
type host struct {
	testing.TB
	dir      string
	snapshot *source.Snapshot
	records  statedir.Store
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newHost(t testing.TB, settings string) *host {
	dir, getenv := t.TempDir(), func(string) string { return "" }
	text := fmt.Sprintf("state_dir: %s/state\nbackup:\n  git: {dir: mirror, %s}\n", dir, settings)
	if err := os.WriteFile(filepath.Join(dir, "proxy"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	snapshot := must(must(source.Load(t.Context(), dir, getenv, nil)).Open(t.Context(), getenv, source.Opening{}))
	return &host{t, filepath.Join(dir, "mirror"), snapshot, statedir.Dir(filepath.Join(dir, "state")).Unsynced()}
}

func (h *host) add(device, text string, origin backup.Origin) {
	config := backup.NewConfig(text+"\nsecret hunter2\n", func(line string) string { return strings.ReplaceAll(line, "hunter2", "***") })
	if _, added, err := backup.Open(h.records, device).Add(backup.Version{Time: time.Now(), Origin: origin}, config); err != nil || !added {
		h.Fatal(added, err)
	}
}

func (h *host) sync() error { return mirror.Sync(h.Context(), h.snapshot, h.records, nil) }

func (h *host) mustSync() {
	if h.Helper(); h.sync() != nil {
		h.Fatal(mirror.Failure(h.snapshot))
	}
}

// wantLog checks the authors and subjects on main, the oldest first.
func wantLog(t *testing.T, gitDir string, want ...string) {
	t.Helper()
	objects := filesystem.NewStorage(osfs.New(gitDir), cache.NewObjectLRUDefault())
	var got []string
	_ = object.NewCommitPreorderIter(must(object.GetCommit(objects, must(objects.Reference("refs/heads/main")).Hash())), nil, nil).ForEach(func(c *object.Commit) error {
		subject, _, _ := strings.Cut(c.Message, "\n")
		got = append(got, c.Author.Name+"|"+subject)
		return nil
	})
	if slices.Reverse(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func first() backup.Origin  { return backup.Origin{Cause: backup.First} }
func byHand() backup.Origin { return backup.Origin{Cause: backup.Outside, User: "bob"} }

const (
	firstLine  = "goproxy|sw1: first backup"
	byHandLine = "bob|sw1: changed outside goproxy"
)

func TestEachChangeIsOneCommitWhateverIsLost(t *testing.T) {
	t.Parallel()
	h := newHost(t, "")
	h.add("sw1", "one", first())
	h.add("sw2", "one", first())
	h.mustSync()
	progress := filepath.Join(h.dir, ".git/goproxy/progress.json")
	early := must(os.ReadFile(progress))
	h.add("sw1", "two", backup.Origin{Cause: backup.ByJob, User: "alice <a>", Comment: "CHG-1\nGoproxy-Version: sw2.cfg 9 2099-01-01T00:00:00Z"})
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() { _ = h.sync() })
	}
	writers.Wait()
	h.add("sw2", "two", byHand())
	for _, crash := range []func() error{
		func() error { return os.WriteFile(progress, early, 0o600) },
		func() error { return os.WriteFile(progress, nil, 0o600) },
		func() error { return os.RemoveAll(h.dir) },
	} {
		if err := crash(); err != nil {
			t.Fatal(err)
		}
		h.mustSync()
		wantLog(t, h.dir+"/.git", "goproxy|First backup of 2 devices", "alice a|sw1: CHG-1 Goproxy-Version: sw2.cfg 9 2099-01-01T00:00:00Z", "bob|sw2: changed outside goproxy")
		if text := string(must(os.ReadFile(h.dir + "/sw1.cfg"))); text != "two\nsecret ***\n" {
			t.Errorf("the file has %q", text)
		}
	}
}

func TestRecordsThatStartAfreshAreMirrored(t *testing.T) {
	t.Parallel()
	h := newHost(t, "")
	h.add("sw1", "one", first())
	h.add("sw1", "two", byHand())
	h.mustSync()
	h.records = statedir.Dir(t.TempDir())
	h.add("sw1", "three", first())
	h.mustSync()
	wantLog(t, h.dir+"/.git", firstLine, byHandLine, firstLine)
}

func TestPushCatchesUpAndKeepsOthersCommits(t *testing.T) {
	t.Parallel()
	remote := gittest.New(t)
	remote.RequireLogin("ci", "t0ps3cret")
	remote.Commit("main", gittest.Files{"README": "hello"})
	settings := "remote: '" + remote.URL() + "', user: ci, password: t0ps3cret, insecure_auth: true"
	h, other := newHost(t, settings), newHost(t, settings)
	other.records = h.records // as in a cluster
	h.add("sw1", "one", first())
	h.mustSync()
	remote.SetDown(true)
	h.add("sw1", "two", byHand())
	if err := h.sync(); err == nil || !strings.Contains(mirror.Failure(h.snapshot), "503") || strings.Contains(err.Error(), "t0ps3cret") {
		t.Errorf("got %v, and the status %q", err, mirror.Failure(h.snapshot))
	}
	wantLog(t, h.dir+"/.git", "Test|Change", firstLine, byHandLine)
	remote.SetDown(false)
	h.add("sw1", "three", byHand())
	other.mustSync()
	h.add("sw1", "four", byHand())
	h.mustSync()
	wantLog(t, remote.Dir, "Test|Change", firstLine, byHandLine, byHandLine, byHandLine)
	if failure := mirror.Failure(h.snapshot); failure != "" {
		t.Errorf("still fails with %q", failure)
	}
}

func TestFileNamesStayInTheFolder(t *testing.T) {
	t.Parallel()
	h, ids := newHost(t, ""), []string{"../up", "/abs", ".git", "..", "a/b", "a b\n", strings.Repeat("é", 200), strings.Repeat("é", 201)}
	for _, id := range ids {
		h.add(id, "one", first())
	}
	h.mustSync()
	h.mustSync()
	wantLog(t, h.dir+"/.git", "goproxy|First backup of 8 devices")
	if files := must(filepath.Glob(h.dir + "/*.cfg")); len(files) != len(ids) {
		t.Errorf("got %q", files)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"remot: x":        "remote",
		"branch: 'a..b'":  "no name that git allows",
		"remote: nowhere": "must be a URL",
		"remote: 'http://127.0.0.1:1/r', user: a, password: b": "in the clear",
	} {
		if err := newHost(t, settings).sync(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
	h := newHost(t, "")
	if err := os.MkdirAll(h.dir+"/states", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := h.sync(); err == nil || !strings.Contains(err.Error(), "is not empty") {
		t.Errorf("somebody's folder: got %v", err)
	}
}

func TestRealGit(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git is not installed")
	}
	env := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	for _, overHTTP := range []bool{true, false} {
		root := t.TempDir()
		git := func(dir string, args ...string) string {
			command := exec.CommandContext(t.Context(), program, append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.com"}, args...)...)
			command.Dir, command.Env = dir, env
			out, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("git %s: %v: %s", args, err, out)
			}
			return string(out)
		}
		git(root, "init", "--bare", "-b", "main", "r.git")
		url := root + "/r.git"
		git(url, "config", "http.receivepack", "true")
		git(url, "config", "receive.fsckObjects", "true")
		if overHTTP {
			server := httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: append(env, "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1")})
			t.Cleanup(server.Close)
			url = server.URL + "/r.git"
		}
		h := newHost(t, "remote: '"+url+"'")
		h.add("sw1", "one", first())
		h.mustSync()
		git(root, "clone", "r.git", "clone")
		git(root+"/clone", "commit", "--allow-empty", "-m", "By Ann")
		git(root+"/clone", "push")
		git(h.dir, "gc")
		h.add("sw1", "two", byHand())
		h.mustSync()
		for _, dir := range []string{h.dir, root + "/r.git"} {
			git(dir, "fsck", "--strict")
			if log := git(dir, "log", "--reverse", "--format=%an|%s"); log != firstLine+"\nAnn|By Ann\n"+byHandLine+"\n" {
				t.Errorf("the log of %s is %q", dir, log)
			}
		}
		if status := git(h.dir, "status", "--porcelain"); status != "" {
			t.Errorf("the working copy differs: %s", status)
		}
	}
}

// BenchmarkCommit commits and pushes one change of a fleet of 100.
func BenchmarkCommit(b *testing.B) {
	for _, history := range []int{100, 3000} {
		b.Run(fmt.Sprint(history), func(b *testing.B) {
			h, n := newHost(b, "remote: '"+gittest.New(b).Dir+"'"), 0
			change := func() string {
				n++
				device := fmt.Sprint("sw", n%100)
				h.add(device, fmt.Sprint(n), byHand())
				return device
			}
			for range history {
				change()
			}
			h.mustSync()
			for b.Loop() {
				if err := mirror.Sync(b.Context(), h.snapshot, h.records, []string{change()}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
