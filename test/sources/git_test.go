package sources

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// moveToGit returns a fleet of two whose states and pillar are all on the branch main of one repository.
func moveToGit(t *testing.T) (*rig.Fleet, *gittest.Repo) {
	s, repo, files := rig.NewFleet(t, 2), gittest.New(t), gittest.Files{}
	for _, name := range []string{"salt/top.sls", "salt/vlan.sls", "pillar/top.sls", "pillar/sw1.sls", "pillar/sw2.sls"} {
		files[name] = testkit.ReadFile(t, filepath.Join(s.Dir, name))
		testkit.Must(t, os.Remove(filepath.Join(s.Dir, name)))
	}
	repo.Commit("main", files)
	useGit(s, repo, "")
	return s, repo
}

func useGit(s *rig.Fleet, repo *gittest.Repo, more string) {
	s.Write("goproxy.yml", rig.Settings+strings.ReplaceAll(`fileserver_backend: [gitfs]
gitfs_remotes: ['URL': [root: salt, base: main]]
git_pillar_base: main
ext_pillar: [git: ['__env__ URL': [root: pillar]]]
`, "URL", repo.URL())+more)
}

func TestGitGivesStatesPillarAndInventory(t *testing.T) {
	s, repo := moveToGit(t)
	s.Expect(0, `(?s)sw1.*sw2`, "devices")
	if repo.Requests() != 2 {
		t.Errorf("gitfs and git_pillar took %d requests for one repository", repo.Requests())
	}
	s.Expect(0, `\+ *vlan 10`, "apply", "-t", "*")
	repo.Branch("dev", "main")
	repo.Commit("dev", gittest.Files{
		"salt/vlan.sls":  "vlan: {netconfig.managed: [template_source: 'vlan {{ pillar.vlan }}']}",
		"pillar/top.sls": "dev: {sw1: [sw1, vlan]}\nbase: {gone: [vlan]}", "pillar/vlan.sls": "vlan: 20",
	})
	s.Expect(0, `\+ *vlan 10,20`, "apply", "--device", "sw1", "vlan", "saltenv=dev")
	useGit(s, repo, "pillarenv: dev\n")
	s.Expect(0, `^ID.*\nsw1.*\n$`, "devices")

	repo.DeleteBranch("dev")
	s.Expect(1, `has no branch or tag 'dev'`, "apply", "--device", "sw1")
	s.Expect(2, `has no branch or tag 'dev'`, "devices")
}

func TestGitNeverGivesLessInSilence(t *testing.T) {
	s, repo := moveToGit(t)
	good := repo.Commit("main", nil)
	for cause, changes := range map[string]gittest.Files{
		`no folder 'salt' at 'main'`:             {"salt/top.sls": gittest.Deleted, "salt/vlan.sls": gittest.Deleted},
		`no folder 'pillar' at 'main'`:           {"pillar/top.sls": gittest.Deleted, "pillar/sw1.sls": gittest.Deleted, "pillar/sw2.sls": gittest.Deleted},
		`there is no repo@main/pillar/top.sls`:   {"pillar/top.sls": gittest.Deleted},
		`repo@main/pillar/sw1.sls:1: .*nothing`:  {"pillar/sw1.sls": "a: {{ nothing }}"},
		`repo@main/salt/vlan.sls .* in Git LFS,`: {"salt/vlan.sls": "version https://git-lfs.github.com/spec/v1\n"},
	} {
		repo.Branch("main", good)
		repo.Commit("main", changes)
		s.Expect(1, cause, "apply", "--device", "sw1")
		if got := s.Expect(1, cause, "check", "--device", "sw1"); got.Has(1, `error: (the ext_pillar \[|a source is out of reach)`) {
			t.Errorf("a finding has no cause:\n%s", got.Stdout)
		}
	}
	repo.Branch("main", good)
	s.Expect(0, `\+ *vlan 10`, "apply", "--device", "sw1", "--test") // so nothing above has made that change
	repo.SetDown(true)
	s.Expect(1, `cannot be fetched: the server answered 503`, "apply", "--device", "sw1")
	s.Expect(1, `cannot be fetched: the server answered 503`, "check")
}

func TestCheckReadsTheBranchesInUse(t *testing.T) {
	s, repo := moveToGit(t)
	for _, branch := range []string{"prod", "forgotten"} {
		repo.Branch(branch, "main")
		repo.Commit(branch, gittest.Files{"salt/unused.sls": "{% if %}"})
	}
	s.Expect(0, `Checked 5 files and 2 devices: 0 errors`, "check")
	repo.Commit("main", gittest.Files{"salt/top.sls": "base: {'*': [vlan]}\nprod: {none: [vlan]}", "pillar/unused.sls": "\n{% if %}"})
	s.Expect(1, `(?s)repo@main/pillar/unused.sls:2: error.*repo@prod/salt/unused.sls:1: error.* 2 errors`, "check")
	s.Expect(1, `repo@forgotten/salt/unused.sls:1: error`, "check", "vlan", "saltenv=forgotten")
}

func TestModulesAndSecretsInGit(t *testing.T) {
	s, repo := moveToGit(t)
	script, err := txtar.ParseFile(testkit.InCheckout(t, "testdata/script/secrets-gpg.txtar"))
	testkit.Must(t, err)
	encrypted := map[string]string{}
	for _, file := range script.Files {
		encrypted[file.Name] = string(file.Data)
	}
	s.Write("key.asc", encrypted["key.asc"])
	useGit(s, repo, "gpg_key_file: key.asc\ngpg_passphrase: open sesame\n")
	repo.Commit("main", gittest.Files{
		"pillar/top.sls": "base: {sw1: [sw1, keys]}", "pillar/keys.sls": encrypted["pillar/keys.sls"],
		"salt/port.sls":          `port: {netconfig.managed: [template_source: "interface Ethernet1\n description {{ pillar['keys'].one | trim }}"]}`,
		"salt/old.sls":           "{{ salt['old.vlan']() }}",
		"salt/_modules/own.star": "def vlan():\n    return 42\n", "salt/_modules/old.py": "def vlan():\n    return 1\n",
	})
	repo.Commit("unreviewed", gittest.Files{"salt/_modules/other.star": "not Starlark", "salt/_grains/role.py": "def role():\n    return {'role': 1}\n"})
	s.Expect(0, `hush-gpg`, "call", "--device", "sw1", "--show-secrets", "pillar.get", "keys:one")
	s.Expect(0, `description <masked:`, "apply", "--device", "sw1", "--test", "port")
	s.Expect(0, `42`, "call", "--device", "sw1", "own.vlan")
	s.Expect(1, `repo@main/salt/_modules/old.py`, "apply", "--device", "sw1", "old")
	s.Expect(0, `vlan 10`, "apply", "--device", "sw1", "--test")
	repo.Commit("main", gittest.Files{"salt/_grains/role.py": "def role():\n    return {'role': 1}\n"})
	s.Expect(1, `repo@main/salt/_grains/role.py.*python: python3`, "apply", "--device", "sw1")
}
