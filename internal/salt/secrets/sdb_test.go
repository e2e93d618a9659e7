package secrets

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

func TestConfigurationIsResolvedIntoNewValues(t *testing.T) {
	s := must(load(t, salttest.Files{
		"goproxy.yml": "e: {driver: env}\nsite: {driver: yaml, files: [sdb://e/FILE]}\n" +
			"devices: sdb://site/ids\ntest: sdb://site/dry\ngrains: {deep: [sdb://e/A]}\nproxy: {passwd: sdb://later/P}",
		"site.yml": "ids: [sw1, 2]\ndry: true",
	}, map[string]string{"A": "hush", "FILE": "site.yml"}))
	got := []any{s.config.Devices, s.config.Test, value.Repr(s.config.Grains), value.Repr(s.store.Written("grains")), s.store.InConfig()}
	want := []any{[]string{"sw1", "2"}, true, "{'deep': ['hush']}", "{'deep': ['sdb://e/A']}", []string{"site.yml", "site.yml", "sw1", "2", "site.yml", "hush"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, setting := range s.config.Settings {
		if !setting.Honoured {
			t.Errorf("%s is not honoured", setting.Key)
		}
	}
}

func TestBadConfigurationNamesItsLine(t *testing.T) {
	for setting, want := range map[string]string{
		"a: {b: [sdb://e/GONE]}":                "a:b:0: sdb://e/GONE: the environment variable GONE is not set",
		"a: sdb://nope/x":                       `a: sdb://nope/x: there is no profile "nope"`,
		"test: sdb://e/A":                       "test must be true or false",
		"a: {driver: file, dir: sdb://a/x}":     "a:dir: sdb://a/x: its settings depend on themselves",
		"a: sdb://db/x\ndb: {driver: sqlite3}":  `a: sdb://db/x: there is no sdb driver "sqlite3"`,
		"proxy: {passwd: 'sdb://e/'}":           "proxy:passwd: sdb://e/: a URI is written sdb://PROFILE/KEY",
		"vault: {auth: {token: sdb://v/a/b/c}}": "vault:auth:token: sdb://v/a/b/c: its settings depend on themselves",
	} {
		_, err := load(t, salttest.Files{"goproxy.yml": "e: {driver: env}\nv: {driver: vault}\n" + setting}, map[string]string{"A": "hush"})
		wantError(t, err, "goproxy.yml:3: "+want)
	}
}

func TestYAMLDriver(t *testing.T) {
	key := newKey()
	s := must(load(t, salttest.Files{
		"goproxy.yml": `
plain: {driver: yaml, files: [a.yml, b.yml]}
both: {driver: yaml, files: [a.yml, b.yml], merge: {merge_lists: true}, gpg: true}
gone: {driver: yaml, files: [a.yml, c.yml]}
bad: {driver: yaml, files: [bad.yml]}
misread: {driver: yaml, files: [misread.yml]}`,
		"a.yml":   "d: {l: [1], x: hush}\nnothing:\nenc: |\n" + indented(key.encrypt("hush2\n")) + "alien: 1",
		"b.yml":   "\ufeffd: {l: [2], on: true}\r\nalien:\r\n- |\r\n" + indented(newKey().encrypt("hush")),
		"bad.yml": "a: 1\nb: hush: x", "misread.yml": "a: 1\npin: 0123", "gpgkeys/key": key.binary(),
	}, nil))
	s.want("sdb://both/d", "{'l': [1, 2], 'x': 'hush', True: True}")
	s.want("sdb://both/enc", "'hush2'")
	if diff := cmp.Diff([]string{"1", "2", "hush", "hush2\n", "hush2"}, s.concealed); diff != "" {
		t.Error(diff)
	}
	must(s.access().Get(t.Context(), "sdb://plain/d")).(*value.Dict).Clear()
	s.want("sdb://plain/d:l:0", "2")
	s.wantFailure("sdb://plain/d:y", "there is no such key in")
	s.wantFailure("sdb://plain/nothing", "null")
	s.wantFailure("sdb://both/alien", "b.yml:3: the gpg block cannot be decrypted")
	s.wantFailure("sdb://gone/d", "c.yml: no such file")
	s.wantFailure("sdb://bad/a", "bad.yml:2: ")
	s.wantFailure("sdb://misread/pin", "misread.yml:2: YAML reads this value as something other")
}

func TestFileDriver(t *testing.T) {
	s := must(load(t, salttest.Files{
		"goproxy.yml": "f: {driver: file, dir: mnt}", "outside": "hush", "mnt/empty": "\n", "mnt/big": "",
		"mnt/..1/pw": "hush1\n", "mnt/..2/pw": "hush2", "mnt/two": " a\n\n", "mnt/windows": "\ufeffb\r\n", "mnt/binary": "\xff\n",
	}, nil))
	check(os.Symlink("..1", "mnt/..data"))
	check(os.Symlink("..data/pw", "mnt/pw"))
	check(os.Symlink("../outside", "mnt/link"))
	check(os.Truncate("mnt/big", MaxSize+1))
	s.want("sdb://f/pw", "'hush1'")
	s.want("sdb://f/two", `' a\n'`)
	s.want("sdb://f/windows", "'b'")
	s.want("sdb://f/binary", `b'\xff\n'`)
	for key, cause := range map[string]string{
		"../outside": "escapes", "link": "escapes", s.config.Dir + "/outside": "escapes",
		"empty": "is empty", "gone": "no such file", "..1": "not a regular file", "big": "size",
	} {
		s.wantFailure("sdb://f/"+key, cause)
	}

	check(os.Remove("mnt/..data"))
	check(os.Symlink("..2", "mnt/..data"))
	s.want("sdb://f/pw", "'hush1'")
	s.store = s.store.Fresh()
	s.want("sdb://f/pw", "'hush2'")
}

func TestProfilesInPillar(t *testing.T) {
	s := must(load(t, salttest.Files{
		"goproxy.yml": "local_dirs: [open]\nown: {driver: env}", "open/a/pw": "A", "open/b/pw": "B", "shut/pw": "hush",
	}, map[string]string{"pw": "from env"}))
	for _, dir := range []string{"a", "b"} {
		profile := value.NewDict("driver", "file", "dir", "open/"+dir)
		s.pillar = value.NewDict("p", profile, "own", profile)
		s.want("sdb://p/pw", value.Repr(strings.ToUpper(dir)))
		s.want("sdb://own/pw", "'from env'")
	}
	s.pillar = must(value.ParseYAML("{f: {driver: file, dir: shut}, yml: {driver: yaml, files: [goproxy.yml]}}")).(*value.Dict)
	s.wantFailure("sdb://f/pw", "local_dirs")
	s.wantFailure("sdb://yml/own", "local_dirs")
}
