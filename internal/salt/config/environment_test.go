package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/value"
)

// under writes files, sets variables given as NAME=VALUE, and returns the folder.
func under(t *testing.T, files salttest.Files, variables ...string) string {
	t.Helper()
	for _, entry := range variables {
		name, text, _ := strings.Cut(entry, "=")
		t.Setenv(name, text)
	}
	return salttest.Chdir(t, files)
}

func TestVariablesAreTypedOnlyWhenPlain(t *testing.T) {
	for text, want := range map[string]string{
		"443": "443", "-1": "-1", "true": "True", "False": "False", "443\r": "443",
		"[a, 1]": "['a', 1]", `{"A": {b: c}}`: "{'A': {'b': 'c'}}", "[10.0.0.1]": "['10.0.0.1']",
		"0123": "'0123'", "4.30": "'4.30'", "no": "'no'", "65000:10": "'65000:10'", "a: b #c": "'a: b #c'",
		"[::1]:8443": "'[::1]:8443'", "": "None",
	} {
		t.Run(text, func(t *testing.T) {
			c, err := Load(under(t, nil, "GOPROXY_OPT_SOME_KEY="+text), os.Getenv, nil)
			if err != nil {
				t.Fatal(err)
			}
			check(t, "the value", value.Repr(c.Opts.Get("some_key")), want)
		})
	}
}

func TestVariablesMergeOverFiles(t *testing.T) {
	c, err := Load(under(t, salttest.Files{
		FileName: "proxy: &login\n  host: old\n  username: ops\nother: *login\ndevices: [a, b]\nusers: [{name: ci}]\n",
		"word":   "\ufeff 0123\r\n",
	}, "GOPROXY_OPT_PROXY={host: older, driver: eos}", "GOPROXY_OPT_PROXY__HOST=new", "GOPROXY_OPT_PROXY__OPTIONAL_ARGS__PORT=8443",
		"GOPROXY_SECRET_PROXY__PASSWORD=word", "GOPROXY_OPT_DEVICES=[c]", "GOPROXY_OPT_USERS__0__ROLE=read"), os.Getenv, nil)
	if err != nil {
		t.Fatal(err)
	}
	check(t, "proxy", value.Repr(c.Opts.Get("proxy")),
		"{'host': 'new', 'username': 'ops', 'driver': 'eos', 'optional_args': {'port': 8443}, 'password': ' 0123'}")
	check(t, "the alias", value.Repr(c.Opts.Get("other")), "{'host': 'old', 'username': 'ops'}")
	check(t, "users", value.Repr(c.Opts.Get("users")), "[{'name': 'ci', 'role': 'read'}]")
	check(t, "devices", c.Devices, []string{"c"})
	check(t, "secrets", c.Secrets, []string{" 0123"})
	check(t, "the host's place", c.PositionOf("proxy", "host").String(), "$GOPROXY_OPT_PROXY__HOST")
	check(t, "a name's place", c.PositionOf("users", 0, "name").String(), "goproxy.yml:6")
}

func TestBadVariablesAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		"GOPROXY_OPT_TEST=maybe":        "test must be true or false",
		"GOPROXY_OPT_DEVICES=[a":        "a value that starts with [ is read as YAML: ",
		"GOPROXY_OPT_API__=1":           "the name has an empty key",
		"GOPROXY_OPT_INCLUDE=more":      "only a file can include others",
		"GOPROXY_OPT_DEVICES__1=b":      `"1" is no index into a list of 1`,
		"GOPROXY_OPT_ID__X=b":           "x cannot be set within text",
		"GOPROXY_SECRET_WORD=hunter2":   "the file that it names cannot be read: no such file",
		"GOPROXY_SECRET_WORD=.":         "the file that it names cannot be read: it is not a regular file",
		"GOPROXY_SECRET_WORD=empty":     "the file that it names is empty",
		"GOPROXY_SECRET_MAX_JOBS=given": "max_jobs cannot be the text of that file",
	} {
		t.Run(entry, func(t *testing.T) {
			_, err := Load(under(t, salttest.Files{FileName: "id: a\ndevices: [a]", "empty": "\n", "given": "hunter2"}, entry), os.Getenv, nil)
			name, _, _ := strings.Cut(entry, "=")
			if err == nil || !strings.HasPrefix(err.Error(), "$"+name+": "+want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestStateDirNeedsLittle(t *testing.T) {
	dir := under(t, salttest.Files{FileName: "root_dir: root\ntest: sdb://vault/test"}, "GOPROXY_SECRET_WORD=missing")
	got, err := StateDir(dir, os.Getenv)
	check(t, "from the file", []any{got, err}, []any{filepath.Join(dir, "root/var/lib/goproxy"), nil})

	if _, err = StateDir(under(t, salttest.Files{FileName: "state_dir: sdb://env/STATE"}), os.Getenv); !errors.Is(err, ErrNeedsLookUp) {
		t.Errorf("for a URI, got %v", err)
	}

	got, err = StateDir(under(t, salttest.Files{FileName: "{broken"}, "GOPROXY_OPT_STATE_DIR=/state"), os.Getenv)
	check(t, "from the environment", []any{got, err}, []any{"/state", nil})
}
