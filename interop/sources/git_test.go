//go:build interop

package sources

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

//go:embed gitfs.py
var gitfsScript string

func (s *site) tool(program string, args ...string) {
	s.t.Helper()
	if out, err := harness.Command(s.ctx, program, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
}

// httpBackend serves a repository through real git, and returns its URL. If password is set, the user is "u".
func httpBackend(t *testing.T, repo *gittest.Repo, password string) string {
	git, err := exec.LookPath("git")
	testkit.Must(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(repo.Dir)}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); password != "" && (user != "u" || given != password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/repo.git"
}

// surveyTemplate asks goproxy what gitfs.py asks Salt.
const surveyTemplate = `{%- set answer = {'envs': salt['cp.envs']() | sort} %}
{%- for env in pillar.envs %}
{%- set texts, modes = [], [] %}
{%- for name in pillar.names %}{% do modes.append(salt['cp.stat_file']('salt://' ~ name, env)) %}{% endfor %}
{%- for name in pillar.names %}{% do texts.append(salt['cp.get_file_str']('salt://' ~ name, saltenv=env)) %}{% endfor %}
{%- do answer.update({'in ' ~ env: {'files': salt['cp.list_master'](env), 'dirs': salt['cp.list_master_dirs'](env), 'texts': texts, 'modes': modes}}) %}
{%- endfor %}
{{ answer | json }}`

func TestGitfs(t *testing.T) {
	t.Parallel()
	states, formula := gittest.New(t), gittest.New(t)
	first := states.Commit("master", gittest.Files{"f": "first", "salt/f": "first nested"})
	states.Tag("v1", "master")
	states.Tag("dev", "master")
	states.Commit("master", gittest.Files{
		"f": "master", "salt/f": "nested", "salt/d/g.bak": "ignored?", "salt/link": gittest.Link("../f"),
		"salt/linked": gittest.Link("d"), "salt/module": gittest.Submodule, "both": "git",
	})
	states.Branch("dev", "master")
	states.Commit("dev", gittest.Files{"f": "dev", "salt/f": "nested dev"})
	states.Commit("feature/x", gittest.Files{"f": "x", "salt/f": "nested x"})
	formula.Commit("main", gittest.Files{"f": "formula", "extra": "formula"})
	formula.Commit("own", gittest.Files{"f": "own"})

	s := newSite(t, "")
	s.write("salt/both", "roots")
	s.write("salt/survey.jinja", surveyTemplate)
	python := harness.StartPython(s.ctx, t, harness.Salt3006, "-c", gitfsScript)
	urls := strings.NewReplacer("STATES", httpBackend(t, states, "hush"), "FORMULA", formula.FileURL())
	question := map[string]any{
		"dir": s.dir, "envs": []string{"base", "dev", "v1", "feature/x", "qa", "own", "master", first[:8]},
		"names": []string{"f", "both", "extra", "link", "salt/link", "linked/g.bak", "d/g.bak", "m/n/f", "module", "salt"},
	}
	compare := func(settings string) {
		t.Helper()
		const shared = "id: master\nroot_dir: $DIR/salt-root\nenable_fqdns_grains: false\nfileserver_list_cache_time: 0\ngitfs_user: u\ngitfs_password: hush\ngitfs_insecure_auth: true\n"
		if !strings.Contains(settings, "fileserver_backend") {
			settings += "\nfileserver_backend: [roots, git]"
		}
		if !strings.Contains(settings, "gitfs_remotes") {
			settings += "\ngitfs_remotes: ['STATES']"
		}
		s.configure(shared + urls.Replace(settings))
		var theirs any
		testkit.Must(t, python.Ask(question, &theirs))
		asked, err := json.Marshal(question)
		testkit.Must(t, err)
		s.write("pillar/top.sls", "base: {'*': [question]}")
		s.write("pillar/question.sls", string(asked))
		ours := s.goproxy("sw1", "slsutil.renderer", "salt://survey.jinja")
		if diff := cmp.Diff(theirs, ours.result); diff != "" {
			t.Errorf("%s\n-Salt +goproxy\n%s\n%.500s", settings, diff, ours.said)
		}
	}
	for _, settings := range []string{
		"gitfs_root: salt\nfile_ignore_glob: ['*.bak']\nfile_ignore_regex: [link]",
		"fileserver_backend: [gitfs, roots]\ngitfs_fallback: dev\ngitfs_ref_types: [tag, branch]",
		"gitfs_mountpoint: salt://m/n\ngitfs_saltenv: [qa: [ref: dev, root: salt, mountpoint: '']]",
		"gitfs_saltenv_whitelist: [base, 'v\\d', 'feature/*']\ngitfs_saltenv_blacklist: [feature/x]",
		"gitfs_disable_saltenv_mapping: true\ngitfs_remotes: ['STATES': [saltenv: [base: [ref: v1], qa: [ref: feature/x]]]]",
		"gitfs_remotes: ['FORMULA': [base: main], 'STATES': [root: salt]]",
		"gitfs_remotes: ['STATES': [base: " + first + "], 'FORMULA': [all_saltenvs: main]]",
		"gitfs_remotes: ['STATES': [name: few, refspecs: ['+refs/heads/master:refs/remotes/origin/master', '+refs/heads/feature/x:refs/remotes/origin/qa']]]\ngitfs_ref_types: [branch]",
		"",
	} {
		compare(settings)
	}
	states.ForcePush("master", gittest.Files{"f": "forced"})
	states.DeleteBranch("feature/x")
	compare("")
	states.DeleteBranch("dev") // its tag is left
	states.Commit("master", gittest.Files{"extra": "later"})
	compare("")
}

func TestGitPillar(t *testing.T) {
	c := newCompiler(t)
	data, more := gittest.New(t), gittest.New(t)
	data.Commit("master", gittest.Files{
		"top.sls":   "{{ saltenv }}: {'*': [a, 'linked.*'], 'G@role:leaf': [leaf]}\nother: {sw2: [a]}",
		"a.sls":     "from: {data: master, last: data}\nlist: [data]\nenv: {{ saltenv }}\nsaw: {{ pillar.get('roots', 'nothing') }}",
		"leaf.sls":  "{% from 'map.jinja' import site %}site: {{ site }}",
		"map.jinja": "{% set site = grains.site %}", "linked": gittest.Link("real"), "real/x.sls": "sls: {{ sls }}",
	})
	data.Tag("v1", "master")
	data.Branch("dev", "master")
	data.Commit("dev", gittest.Files{"a.sls": "from: {data: dev, last: data}\nenv: {{ saltenv }}"})
	more.Commit("master", gittest.Files{
		"p/top.sls": "base: {sw1: [b]}", "p/b.sls": "from: {last: more}\nlist: [more]",
		"q/top.sls": "base: {sw1: [c]}", "q/c.sls": "include: [leaf, m.n.b]\nc: 1",
	})
	c.write("pillar/top.sls", "base: {'*': [roots]}")
	c.write("pillar/roots.sls", "roots: 1\nfrom: {last: roots}\nlist: [roots]")
	urls := strings.NewReplacer("DATA", httpBackend(t, data, ""), "MORE", more.FileURL())
	compare := func(settings string, jobs ...pillarJob) {
		t.Helper()
		c.configure(urls.Replace(settings))
		for _, job := range jobs {
			job.ID = "sw1"
			c.equal(job)
		}
	}
	const twoBranches = "ext_pillar: [git: [master DATA, dev DATA, 'master MORE': [root: p]]]"
	plain, dev := pillarJob{}, pillarJob{PillarEnv: "dev"}
	compare(twoBranches, plain, dev, pillarJob{PillarEnv: "base"})
	var theirs json.RawMessage
	testkit.Must(t, c.python.Ask(pillarJob{Dir: c.dir, ID: "sw2", Grains: map[string]string{"id": "sw2"}}, &theirs))
	if ours := c.goproxy("sw2", "pillar.items"); !strings.Contains(string(theirs), "No matching pillar environment") || !ours.failed || !strings.Contains(ours.said, `there is no environment \"other\"`) {
		t.Errorf("Salt:\n%s\ngoproxy:\n%s", theirs, ours.said)
	}
	compare(twoBranches+"\npillarenv_from_saltenv: true", plain, pillarJob{SaltEnv: "dev"})
	compare("ext_pillar: [git: [DATA, 'MORE': [root: p]]]\npillar_merge_lists: true\next_pillar_first: true", plain)
	compare("ext_pillar: [git: ['master MORE': [root: q], 'v1 DATA': [env: base], 'master MORE': [root: p, mountpoint: m/n, name: mounted]]]", plain)
	compare("ext_pillar: [git: ['__env__ DATA': [fallback: v1]]]", plain, dev, pillarJob{SaltEnv: "dev"}, pillarJob{PillarEnv: "qa"})
	compare("ext_pillar: [git: ['__env__ DATA': [all_saltenvs: dev]]]", pillarJob{PillarEnv: "qa"})
	compare("ext_pillar: [git: ['dev DATA': [env: __env__]]]", plain, pillarJob{PillarEnv: "qa"})
	compare("ext_pillar: [git: [DATA]]\ngit_pillar_branch: dev\ngit_pillar_base: dev", pillarJob{PillarEnv: "base"})

	data.ForcePush("dev", gittest.Files{"top.sls": "dev: {'*': [forced]}", "forced.sls": "forced: 1"})
	compare(twoBranches, plain)
	data.DeleteBranch("dev")
	c.configure(urls.Replace(twoBranches))
	if got := c.goproxy("sw1", "pillar.items"); !got.failed || !strings.Contains(got.said, "has no branch or tag 'dev'") { // Salt goes on without it
		t.Error(got.said)
	}
	compare(twoBranches+"\ngit_pillar_fallback: v1", plain)
}

// Both programs log in to OpenSSH, and merge the top files of all branches and tags.
func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	s, repo, port := newSite(t, ""), gittest.New(t), testkit.FreePort(t)
	dir, err := os.MkdirTemp("", "sshd")
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	publish := func() {
		s.tool("git", "-C", repo.Dir, "-c", "pack.threads=1", "gc", "--quiet")
		s.tool("sh", "-c", `rm -rf "$2" && cp -R "$1" "$2" && chown -R --reference="$2/.." "$2"`, "-", repo.Dir, dir+"/repo.git")
	}
	keygen := harness.Tool("servers", "ssh-keygen")
	s.tool(keygen, "-q", "-t", "ed25519", "-N", "", "-f", dir+"/host")
	s.tool(keygen, "-q", "-t", "ed25519", "-N", "hush", "-a", "1", "-f", s.path("key"))
	s.write("home/.ssh/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", port, testkit.ReadFile(t, dir+"/host.pub")))
	testkit.WriteFile(t, dir+"/authorized", testkit.ReadFile(t, s.path("key.pub")))
	testkit.WriteFile(t, dir+"/sshd_config", fmt.Sprintf("ListenAddress 127.0.0.1:%d\nHostKey %[2]s/host\nAuthorizedKeysFile %[2]s/authorized\n"+
		"AuthenticationMethods publickey\nStrictModes no\nDisableForwarding yes\nPidFile none\nSetEnv PATH=%s\n", port, dir, os.Getenv("PATH")))
	command := harness.SSHD(s.ctx, t, dir, "git-test", "/bin/sh")
	server, err := harness.Start(s.ctx, t, command[0], command[1:]...)
	testkit.Must(t, err)
	testkit.Must(t, harness.Await(s.ctx, func() error {
		conn, err := net.Dial("tcp4", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return server.Explain(err)
		}
		return conn.Close()
	}))

	const state = "{{ sls }} in {{ saltenv }}: {test.nop: [n: {{ pillar.n }}]}"
	repo.Commit("master", gittest.Files{"salt/top.sls": "base: {'*': [a]}", "salt/a.sls": state, "pillar/top.sls": "base: {'*': [n]}", "pillar/n.sls": "n: 1"})
	repo.Tag("v1", "master")
	repo.Commit("forgotten", gittest.Files{"salt/top.sls": "base: {'*': [absent]}\n{{ saltenv }}: {'*': [b]}", "salt/b.sls": state})
	repo.Commit("plain", gittest.Files{"salt/top.sls": "plain: {'*': [b]}", "salt/b.sls": state})
	repo.Commit("pages", gittest.Files{"index.html": ""})
	publish()
	s.configure(strings.NewReplacer("URL", fmt.Sprintf("ssh://git-test@127.0.0.1:%d%s/repo.git", port, dir), "KEYS", "pubkey: $DIR/key.pub, privkey: $DIR/key, passphrase: hush").
		Replace("env_order: [base, forgotten, plain]\nfileserver_backend: [gitfs]\ngitfs_remotes: ['URL': [root: salt, KEYS]]\next_pillar: [git: ['master URL': [root: pillar, KEYS]]]"))
	if got := s.same("sw1", "state.show_highstate"); !strings.Contains(got, "b in forgotten") {
		t.Error(got)
	}
	repo.ForcePush("master", gittest.Files{"salt/top.sls": "base: {'*': [c]}", "salt/c.sls": state, "pillar/top.sls": "base: {'*': [n]}", "pillar/n.sls": "n: 2"})
	repo.DeleteBranch("forgotten")
	publish()
	if got := s.same("sw1", "state.show_highstate"); strings.Contains(got, "forgotten") || !strings.Contains(got, `{"n":2}`) {
		t.Error(got)
	}
}
