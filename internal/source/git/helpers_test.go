package git

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/internal/testkit"
)

// site is gitfs as one process has it.
type site struct {
	t    *testing.T
	dir  string
	host *external.Host
	view external.FileServer
}

// open writes a configuration, in which URL stands for url, and opens gitfs. env has pairs of a name and a value.
func open(t *testing.T, dir, url, settings string, env ...string) (*site, error) {
	t.Helper()
	testkit.WriteFile(t, filepath.Join(dir, "goproxy.yml"), "state_dir: state\n"+strings.ReplaceAll(settings, "URL", url))
	variables := map[string]string{"HOME": dir}
	for i := 0; i < len(env); i += 2 {
		variables[env[i]] = env[i+1]
	}
	getenv := func(name string) string { return variables[name] }
	store := secrets.NewStore(getenv)
	cfg, err := config.Load(dir, getenv, store.Resolver(t.Context()))
	testkit.Must(t, err)
	store.SetConfig(cfg)
	s := &site{t: t, dir: dir, host: external.NewHost(cfg, store, getenv)}
	s.view, err = OpenFiles(t.Context(), s.host)
	return s, err
}

const oneRemote = "gitfs_remotes: ['URL']\n"

func mustOpen(t *testing.T, dir, url, settings string, env ...string) *site {
	t.Helper()
	s, err := open(t, dir, url, settings, env...)
	testkit.Must(t, err)
	return s
}

func fetched(t *testing.T, url, settings string) *site {
	t.Helper()
	s := mustOpen(t, t.TempDir(), url, settings)
	testkit.Must(t, s.fetch())
	return s
}

func (s *site) fetch() (err error) {
	for _, feed := range s.host.Feeds() {
		err = errors.Join(err, feed.Fetch(s.t.Context()))
	}
	return err
}

func (s *site) files() *tree.Snapshot { return s.view().Trees[0] }

func (s *site) onDisk(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(s.dir, "state", "git", "*", pattern))
	return found
}

const absent = "(not there)"

// wantText requires a file's text, or that it is absent.
func wantText(t *testing.T, files *tree.Snapshot, env, name, want string) {
	t.Helper()
	file, err := files.Read(env, name)
	if errors.Is(err, fs.ErrNotExist) {
		file.Text, err = absent, nil
	}
	if err != nil || file.Text != want {
		t.Errorf("%s in %s is %q (%v), want %q", name, env, file.Text, err, want)
	}
}

// wantError requires an error that does not pass for a missing file.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
	if err != nil && strings.Contains(err.Error(), "hush") {
		t.Errorf("the error holds a secret: %v", err)
	}
}

func wantUnreadable(t *testing.T, files *tree.Snapshot, env, name string, parts ...string) {
	t.Helper()
	_, err := files.Read(env, name)
	wantError(t, err, parts...)
}
