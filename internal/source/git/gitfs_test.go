package git

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/salt/tree"
	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
)

// Whether these are Salt's results too is tested in interop/sources.
func TestWhichRefServesAnEnvironment(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	first := repo.Commit("master", gittest.Files{"f": "first"})
	repo.Tag("v1", "master")
	repo.Tag("dev", "master")
	repo.Commit("master", gittest.Files{"f": "master", "sub/f": "nested"})
	repo.Commit("dev", gittest.Files{"f": "dev", "sub/f": "nested dev"})
	repo.Commit("feature/x", gittest.Files{"f": "x"})
	const all = "base dev feature/x v1"
	for _, c := range []struct{ settings, envs, env, name, want string }{
		{"", all, "base", "f", "master"},
		{"", all, "dev", "f", "dev"},
		{"", all, "v1", "f", "first"},
		{"", all, "feature/x", "f", "x"},
		{"", all, first[:7], "f", "first"},
		{"", all, "master", "f", absent},
		{"", all, "other", "f", absent},
		{"gitfs_fallback: dev", all, "other", "f", "dev"},
		{"gitfs_base: " + first, "base dev feature/x master v1", "base", "f", "first"},
		{"gitfs_ref_types: [tag, branch]", all, "dev", "f", "first"},
		{"gitfs_ref_types: branch", "base dev feature/x", first, "f", absent},
		{"gitfs_refspecs: ['+refs/heads/master:refs/remotes/origin/master', 'refs/heads/feature/*:refs/remotes/origin/f-*']", "base f-x", "f-x", "f", "x"},
		{"gitfs_saltenv_whitelist: [base, 'v\\d+']", "base v1", "dev", "f", absent},
		{"gitfs_saltenv_blacklist: ['feature/*']", "base dev v1", "feature/x", "f", absent},
		{"gitfs_disable_saltenv_mapping: true\ngitfs_saltenv: [qa: [ref: dev, root: sub]]", "base qa", "qa", "f", "nested dev"},
		{"gitfs_mountpoint: salt://a/b/\ngitfs_saltenv_whitelist: base\ngitfs_root: sub/", "base", "base", "a/b/f", "nested"},
		{"gitfs_mountpoint: a", all, "base", "f", absent},
		{"gitfs_remotes: ['URL': [all_saltenvs: v1]]", all, "dev", "f", "first"},
		{"gitfs_remotes: ['URL': [saltenv: [base: [ref: dev]]]]", "base feature/x master v1", "base", "f", "dev"},
		{"gitfs_remotes: ['URL': [base: v1, name: old], 'URL']", "base dev feature/x master v1", "base", "f", "first"},
		{"gitfs_remotes: ['URL': [base: v1, name: old], 'URL']", "base dev feature/x master v1", "base", "sub/f", "nested"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			if !strings.Contains(c.settings, "gitfs_remotes") {
				c.settings = oneRemote + c.settings
			}
			s := fetched(t, repo.FileURL(), c.settings)
			if envs := strings.Join(s.files().Envs(), " "); envs != c.envs || len(s.host.Feeds()) != 1 {
				t.Errorf("the environments are %s, from %d feeds", envs, len(s.host.Feeds()))
			}
			wantText(t, s.files(), c.env, c.name, c.want)
		})
	}
}

func TestWhatIsPromisedAndMissingIsAnError(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("old", gittest.Files{"f": ""})
	repo.Commit("main", gittest.Files{"salt/f": ""})
	for settings, cause := range map[string]string{
		oneRemote: "goproxy.yml:2: the git repository " + repo.Dir + " has no branch or tag 'master' (its branches: main, old)",
		oneRemote + "gitfs_base: main\ngitfs_root: states":          "has no folder 'states' at 'main'",
		oneRemote + "gitfs_fallback: gone":                          "'master', nor its fallback 'gone'",
		"gitfs_remotes: ['URL': [base: main], 'URL']":               "no branch or tag 'master'",
		"gitfs_remotes: ['URL': [base: main, all_saltenvs: trunk]]": "correct all_saltenvs",
	} {
		s := mustOpen(t, t.TempDir(), repo.Dir, settings)
		wantError(t, s.fetch(), cause)
		wantError(t, s.view().Stale, cause)
		wantUnreadable(t, s.files(), "base", "top.sls", cause)
	}

	s := fetched(t, repo.Dir, "gitfs_remotes: ['URL': [base: main, root: salt, saltenv: [qa: [ref: gone]]]]")
	wantUnreadable(t, s.files(), "qa", "top.sls", "no branch or tag 'gone'")
	wantText(t, s.files(), "old", "top.sls", absent) // or one old tag would stop each highstate
	wantUnreadable(t, s.files(), "old", "f", "has no folder 'salt' at 'old'")
	wantError(t, s.files().Fault("old"), "has no folder")
	if s.files().Names("old"); s.files().Err() != nil || s.view().Stale != nil {
		t.Error("one environment's fault has spread to the others")
	}
	fetched(t, repo.Dir, oneRemote+"saltenv: main")
	fetched(t, repo.Dir, oneRemote+"gitfs_saltenv_blacklist: [base]")
}

func TestLinksSubmodulesAndLFS(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{
		"shared/map": "\ufeffa\r\n", "salt/up": gittest.Link("../shared/map"), "salt/twice": gittest.Link("up"), "salt/dir": gittest.Link("../shared"),
		"salt/out": gittest.Link("../../x"), "salt/absolute": gittest.Link("/shared/map"), "salt/broken": gittest.Link("nothing"), "salt/loop": gittest.Link("loop"),
		"salt/module": gittest.Submodule, "salt/large": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
		"salt/conflict": "<<<<<<< HEAD\n",
	})
	files := fetched(t, repo.URL(), oneRemote+"gitfs_root: salt").files()
	for name, text := range map[string]string{"up": "a\n", "twice": "a\n", "dir/map": absent, "module": absent, "module/init.sls": absent} {
		wantText(t, files, "base", name, text)
	}
	for name, cause := range map[string]string{
		"out": "leads out", "absolute": "leads out", "broken": "which the commit lacks", "loop": "loop", "large": "Git LFS", "conflict": ":1: this is the marker",
	} {
		wantUnreadable(t, files, "base", name, "repo@master/salt/"+name, cause)
	}
	if files.HasFile("base", "module") || !files.HasFile("base", "broken") {
		t.Error(files.Names("base"))
	}
}

func TestDigestIsThatOfACheckout(t *testing.T) {
	t.Parallel()
	repo, checkout, local := gittest.New(t), t.TempDir(), t.TempDir()
	files := gittest.Files{"top.sls": "base: {}\r\n", "a/b.jinja": "b", "over": "git", ".gitignore": "x"}
	repo.Commit("master", files)
	repo.Commit("dev", gittest.Files{"other": ""})
	for name, text := range files {
		testkit.WriteFile(t, filepath.Join(checkout, name), text)
	}
	testkit.WriteFile(t, filepath.Join(local, "over"), "local")
	roots := func(folders ...string) *tree.Snapshot {
		loaded, err := tree.Load(t.Context(), tree.Roots{{Env: tree.Base, Folders: folders}}, nil)
		testkit.Must(t, err)
		return loaded
	}
	s := fetched(t, repo.Dir, oneRemote)
	if s.files().Digest(nil) != roots(checkout).Digest(nil) || tree.Layered(roots(local), s.files()).Digest(nil) != roots(local, checkout).Digest(nil) {
		t.Error("the digests differ")
	}
	repo.Commit("master", gittest.Files{"a/b.jinja": "c"})
	if testkit.Must(t, s.fetch()); s.files().Digest(nil) == roots(checkout).Digest(nil) {
		t.Error("the digest has missed an edit")
	}
}

func TestCommitsAndRefs(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Commit("master", gittest.Files{"top.sls": "base: {}\n'prod':\n  '*': [a]\n"})
	prod, dev := repo.Commit("prod", nil), repo.Commit("dev", nil)
	repo.Tag("v1", "dev")
	const settings = oneRemote + "gitfs_saltenv_blacklist: [hidden]"
	s := fetched(t, repo.Dir, settings)
	before := s.view()
	if got := fmt.Sprint(before.Commits("", ""), before.Commits("v1", "")); got != fmt.Sprint([]string{base, prod}, []string{dev}) {
		t.Errorf("the commits are %s", got)
	}
	if used := s.files().EnvsInUse("top.sls"); !slices.Equal(used, []string{"base", "prod"}) || s.host.Feeds()[0].Status().Revision != base {
		t.Errorf("in use are %q, at %+v", used, s.host.Feeds()[0].Status())
	}
	repo.Commit("hidden", nil)
	if fetched(t, repo.URL(), settings).view().Refs != before.Refs {
		t.Error("another process has another digest of the refs")
	}
	repo.Commit("dev", nil)
	if testkit.Must(t, s.fetch()); s.view().Refs == before.Refs {
		t.Error("the digest has missed a push")
	}
}

func TestBadSettings(t *testing.T) {
	t.Parallel()
	for settings, cause := range map[string]string{
		"gitfs_remotes:\n- URL:\n  - base: a\n  - rot: b":                  "goproxy.yml:5: gitfs_remotes:0:https://127.0.0.1/a.git:1:rot is not a known option; did you mean 'root'?",
		"gitfs_remotes:\n- URL:\n  root: b":                                "must be one remote",
		"gitfs_remotes: ['URL': [root: [a]]]":                              "root must be text",
		"gitfs_remotes: ['URL': [mountpoint: ../a]]":                       "must not lead upwards",
		"gitfs_remotes: ['URL': [saltenv: [a: [branch: b]]]]":              "branch is not a known option",
		oneRemote + "gitfs_bsae: main":                                     "did you mean 'gitfs_base'?",
		oneRemote + "gitfs_ref_types: [note]":                              "only branch, tag and sha",
		oneRemote + "gitfs_refspecs: [master]":                             "gitfs_refspecs must have items such as",
		oneRemote + "gitfs_update_interval: 0":                             "1 or more",
		"gitfs_remotes: ['https://u:hush/x@127.0.0.1/a']":                  "must be a URL",
		"gitfs_remotes: ['https://u:1/hush@127.0.0.1/a']":                  "must be a URL",
		"gitfs_remotes: ['u:hush@127.0.0.1/a']":                            "must be a URL",
		"gitfs_remotes: [relative/path]":                                   "must be a URL",
		"gitfs_remotes: ['git://127.0.0.1/a']":                             "use https:// or ssh://",
		"gitfs_remotes: ['ssh://127.0.0.1/a']":                             "needs a user",
		"gitfs_remotes: ['g@127.0.0.1:a': [privkey: hush PRIVATE KEY]]":    "not its content",
		"gitfs_remotes: ['https://127.0.0.1/a': [password: hush]]":         "both a user and a password",
		"gitfs_remotes: ['http://127.0.0.1/a': [user: u, password: hush]]": "set insecure_auth",
	} {
		_, err := open(t, t.TempDir(), "https://u:hush@127.0.0.1/a.git", settings)
		wantError(t, err, cause)
	}
	mustOpen(t, t.TempDir(), "/a", oneRemote+"gitfs_provider: pygit2\ngitfs_global_lock: false\ngitfs_pubkey: /none")
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"https://u:hush@h/a.git", "git@h:a/b.git", "ssh://git@[::1]:2/~/a", "file:///a", "git+ssh://u:hush@h/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, user, err := parseAddress(text)
		if password, _ := user.Password(); err == nil && len(password) > 3 && strings.Count(text, password) == 1 && strings.Contains(fmt.Sprint(a), password) {
			t.Errorf("%q gives %+v", text, a)
		}
	})
}
