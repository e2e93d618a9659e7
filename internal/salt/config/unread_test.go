package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/value"
)

func lacked(t *testing.T, c *Config, s Subject) string {
	t.Helper()
	var err error
	if s.Files, err = tree.Load(t.Context(), c.FileRoots, nil); err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, u := range c.Lacks(s) {
		all = append(all, fmt.Sprint(u.Name, "@", u.Position))
	}
	return strings.Join(all, " ")
}

func TestWhatAJobLacks(t *testing.T) {
	type files = salttest.Files
	for name, c := range map[string]struct {
		files         files
		alone, joined string
	}{
		"no wildcard":         {files{"goproxy.yml": "master_tops: {a: b}\ndo_without: ['*', 'master_*']"}, "master_tops@goproxy.yml:1", ""},
		"empty":               {files: files{"master": "ext_pillar: []\nmaster_tops: {}\npillar_roots_override_ext_pillar: true\npillar_opts: false"}},
		"file servers":        {files{"master": "gitfs_remotes: [x]\nfileserver_backend:\n- roots\n- git\n- s3fs"}, "s3fs@master:5", ""},
		"misspelt remotes":    {files{"master": "gitfs_remote: [x]\nfileserver_backend: [git]"}, "gitfs@master:2", ""},
		"remotes alone":       {files: files{"master": "gitfs_remotes: [x]\nfileserver_backend: [roots, minion, hgfs]"}},
		"master_tops":         {files{"master": "master_tops: {ext_nodes: x}"}, "master_tops@master:1", ""},
		"a roster":            {files{"proxy": "roster: cloud"}, "roster@proxy:1", "roster@proxy:1"},
		"the master's roster": {files{"master": "roster: cloud"}, "roster@master:1", ""},
		"salt-ssh's roster":   {files: files{"master": "roster: flat"}},
		"by id": {
			files{"proxy": "", "proxy.d/sw1/a.conf": "log_level: info\nstate_dir: x\nskip_grains: true", "proxy.d/sw2/a.conf": "ext_pillar: [a]"},
			"proxy.d/sw1/a.conf:state_dir@proxy.d/sw1/a.conf:2 skip_grains@proxy.d/sw1/a.conf:3",
			"proxy.d/sw1/a.conf:state_dir@proxy.d/sw1/a.conf:2 skip_grains@proxy.d/sw1/a.conf:3",
		},
		"by id, harmless": {files: files{
			"proxy": "lock_dir: a", "proxy.d/sw1/a.conf": "id: sw1\nlog_file: x\nlock_dir: a", "proxy.d/sw1/b.conf": "# none", "proxy.d/sw1/_schedule.conf": "api: {a: b}",
		}},
		"by id, a master":          {files{"proxy": "", "proxy.d/sw1/a.conf": "master: other"}, "", "proxy.d/sw1/a.conf:master@proxy.d/sw1/a.conf:1"},
		"by id, passed on":         {files{"proxy": "pass_to_ext_pillars: ['site:name']", "proxy.d/sw1/a.conf": "site: {name: a}"}, "", "proxy.d/sw1/a.conf:site@proxy.d/sw1/a.conf:1"},
		"by id, turned off":        {files: files{"proxy": "append_minionid_config_dirs: [pki_dir]", "proxy.d/sw1/a.conf": "state_dir: x"}},
		"a minion's pillar roster": {files{"proxy": "master: m\nroster: pillar"}, "roster@proxy:2", "roster@proxy:2"},
		"append_domain":            {files{"proxy": "append_domain: example.net"}, "append_domain@proxy:1", "append_domain@proxy:1"},
		"the master's domain":      {files: files{"master": "append_domain: example.net"}},
		"pillar_opts":              {files{"master": "pillar_opts: true", "salt/a.jinja": "{{ pillar['master']['interface'] }}"}, "pillar_opts@master:1", ""},
		"pillar_opts, unread":      {files: files{"master": "pillar_opts: true", "salt/a.jinja": "ntp master {{ pillar.master_key }}"}},
		"a hidden grain":           {files{"proxy": "grains_blacklist: [mod*]"}, "grains_blacklist@proxy:1", "grains_blacklist@proxy:1"},
		"other hidden grains":      {files: files{"proxy": "grains_blacklist: [fqdns, mod]"}},
		"pillar in opts":           {files{"proxy": mergesPillarKey + ": true"}, mergesPillarKey + "@proxy:1", mergesPillarKey + "@proxy:1"},
		"the same in both":         {files: files{"proxy": mergesPillarKey + ": true\nsaltenv: prod"}},
		"no links":                 {files: files{"master": "fileserver_ignoresymlinks: true", "salt/a.sls": ""}},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := forDevice(t, mustLoad(t, c.files), "sw1")
			s := Subject{ID: "sw1", Grains: value.NewDict("model", "7050"), Pillar: value.NewDict("saltenv", "prod", "proxy", "x")}
			check(t, "alone", lacked(t, cfg, s), c.alone)
			s.Joined = true
			check(t, "joined", lacked(t, cfg, s), c.joined)
		})
	}
}

func TestTheLineOfARefusalEndsIt(t *testing.T) {
	const master = "fileserver_backend: [hg]\nhgfs_remotes: ['https://ci:hunter2@x']\nmaster_tops: {a: b}\nroster: cloud\n"
	c := mustLoad(t, salttest.Files{"master": master, "proxy": "do_without: [roster]"})
	err := c.Refuse(c.Lacks(Subject{})...)
	if !errors.Is(err, ErrUnread) || strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	_, line, _ := strings.Cut(first, "replace the setting at proxy:1 by this line: ")
	check(t, "what is lacked with the line", lacked(t, mustLoad(t, salttest.Files{"master": master, "proxy": line}), Subject{}), "")

	t.Setenv("GOPROXY_OPT_DO_WITHOUT", "roster, master_tops")
	c, err = Load(salttest.Chdir(t, salttest.Files{"master": master, "proxy": "state_dir: s"}), os.Getenv, nil)
	if err == nil {
		err = c.Refuse(c.Lacks(Subject{})...)
	}
	if want := `set GOPROXY_OPT_DO_WITHOUT="['roster', 'master_tops', 'hgfs']"`; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestLooksLikeAnsible(t *testing.T) {
	for text, want := range map[string]bool{
		"all:\n  hosts:\n    sw1: {ansible_host: '{{ a }}'}": true,
		"leaves: {hosts: {sw1: }, vars: {a: b}}":             true,
		"all: {children: {a: {}}}":                           true,
		"[leaves]\nsw1 ansible_host=a\n":                     true,
		"sw1: {host: a, grains: {hosts: [a]}}\nsw2:":         false,
		"all: {driver: eos, host: a}":                        false,
		"{% for id in\n[a]\n%}{{ id }}: {}{% endfor %}":      false,
	} {
		if _, got := LooksLikeAnsible(tree.File{Text: text}); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestOwnKeysInTheMastersFile(t *testing.T) {
	c := mustLoad(t, salttest.Files{"master": "local_dirs: [/srv/out]\nstate_dir: /srv/state\ndevices: {a: b}"})
	check(t, "local_dirs", c.LocalDirs, []string{"/srv/out"})
	check(t, "warnings", fmt.Sprint(c.Warnings),
		"[{master:2 state_dir is ignored in a master's file; move it to proxy} {master:3 devices is ignored in a master's file; move it to proxy}]")
}

func TestKeysThatMerge(t *testing.T) {
	c := mustLoad(t, salttest.Files{
		"proxy":  mergesPillarKey + ": true\nsite: {a: 1}\ngrains_deep_merge: true\ngrains: {site: {a: 1}}",
		"grains": "site: {b: 2}", "proxy.d/sw1/grains": "site: {c: 3}",
		"master": "file_ignore_glob: '*.bak'\nfile_ignore_regex: ['/old/', '*']",
	})
	opts := c.OptsWith(value.NewDict("site", value.NewDict("b", 2), "master", "other"))
	check(t, "opts", fmt.Sprint(value.Repr(opts.Get("site")), opts.Get("master"), value.Repr(c.Opts.Get("site"))), "{'a': 1, 'b': 2}salt{'a': 1}")
	check(t, "grains", value.Repr(c.GrainsOf("sw1"))+value.Repr(c.GrainsOf("sw2")), "{'site': {'b': 2, 'a': 1, 'c': 3}}{'site': {'b': 2, 'a': 1}}")
	ignore := c.Layout(false).Ignore
	check(t, "ignored", []bool{ignore("a/b.bak"), ignore("/srv/old/a.sls"), ignore("a.sls")}, []bool{true, true, false})
}
