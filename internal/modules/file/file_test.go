package file_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/localfs"
	"goproxy/internal/modules/file"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/state"
	"goproxy/proxy"
)

func newSite(t *testing.T, sls string) moduletest.Site {
	t.Helper()
	return moduletest.NewSite(t, map[string]string{
		"goproxy.yml": "local_dirs: [out]", "salt/main.sls": sls, "salt/broken.jinja": "a\n{{ absent }}\n",
		"out/old": "old\n", "private/key": "kept\n",
	}, state.Module(), file.Module())
}

// contents describes everything under the site's folder.
func contents(t *testing.T, site moduletest.Site) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(site.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		text, _ := os.ReadFile(path) // empty for a folder
		found[path] = fmt.Sprint(info.Mode(), " ", string(text))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestRefusalsNameTheCauseAndChangeNothing(t *testing.T) {
	const old = "file.managed: [{name: $DIR/out/old}, {mode: 644}, "
	for declaration, cause := range map[string]string{
		"file.managed: [{name: $DIR/private/key}, {contents: x}]":           "outside the folders that local_dirs allows",
		"file.managed: [{name: $DIR/out/../private/key}, {contents: x}]":    "outside the folders",
		"file.managed: [{name: $DIR/new/a}, {contents: x}, {makedirs: on}]": "outside the folders",
		"file.managed: [{name: out/old}, {contents: x}]":                    "is not an absolute path",
		"file.managed: [{name: $DIR/out/old}, {contents: x}, {mode: 688}]":  "mode must be octal digits such as '0644', not 688",
		"file.directory: [{name: $DIR/private}, {mode: 777}]":               "outside the folders",
		"file.directory: [{name: $DIR/out}, {clean: true}]":                 "'clean' is not supported: goproxy removes no files",
		old + "{source: $DIR/private/key}]":                                 "outside the folders",
		old + "{source: 'salt://../private/key'}]":                          "Unable to manage file",
		old + "{source: 'https://127.0.0.1/a'}]":                            "goproxy downloads nothing",
		old + "{source: 'salt://broken.jinja'}, {template: jinja}]":         "broken.jinja:2: ",
		old + "{contents: x}, {user: no-such-user}]":                        "does not change owners",
		old + "{contents: x}, {group: no-such-group}]":                      "does not change owners",
		old + "{contents: x}, {backup: minion}]":                            "'backup' is not supported",
		old + "{contents: x}, {check_cmd: visudo}]":                         "its check_cmd could not be evaluated",
	} {
		site := newSite(t, "a: {"+declaration+"}")
		before := contents(t, site)
		got := moduletest.Outcomes(t, site.Call(t.Context(), proxy.Real, "state.apply", "main"))["a"]
		if !strings.HasPrefix(got, "False: ") || !strings.Contains(got, cause) {
			t.Errorf("%s: got %q, want a failure with %q", declaration, got, cause)
		}
		if diff := cmp.Diff(before, contents(t, site)); diff != "" {
			t.Errorf("%s changed files:\n%s", declaration, diff)
		}
	}
}

func TestADryRunChangesNothingAndASecondRunFindsNothing(t *testing.T) {
	site := newSite(t, fmt.Sprintf(`
new: {file.managed: [{name: $DIR/out/a/b/new}, {contents: x}, {makedirs: true}, {mode: 440}, {dir_mode: 700}, {user: %d}]}
changed: {file.managed: [{name: $DIR/out/old}, {contents: x}, {mode: 640}]}
folder: {file.directory: [{name: $DIR/out/c/d}, {makedirs: true}]}
opened: {file.directory: [{name: $DIR/out}, {mode: 750}]}
`, os.Geteuid()))
	expect := func(mode proxy.Mode, fragment string) {
		t.Helper()
		for id, outcome := range moduletest.Outcomes(t, site.Call(t.Context(), mode, "state.apply", "main")) {
			if !strings.Contains(outcome, fragment) {
				t.Errorf("%s: got %q, want %q", id, outcome, fragment)
			}
		}
	}
	before := contents(t, site)
	expect(proxy.DryRun, "None: ")
	if diff := cmp.Diff(before, contents(t, site)); diff != "" {
		t.Errorf("the dry run changed files:\n%s", diff)
	}
	expect(proxy.Real, "True: ")
	expect(proxy.Real, "is in the correct state")
	if got := contents(t, site)[site.Dir+"/out/a/b/new"]; got != "-r--r----- x\n" {
		t.Errorf("the new file is %q", got)
	}
}

func TestFunctionsDoNotLookOutside(t *testing.T) {
	site := newSite(t, "")
	for _, function := range []string{"file.read", "file.file_exists", "file.directory_exists"} {
		if result := site.Call(t.Context(), proxy.Real, function, site.Dir+"/private/key"); !errors.Is(result.Err, localfs.ErrOutside) {
			t.Errorf("%s gave %v, %v", function, result.Value, result.Err)
		}
	}
}

func TestALongFileGetsADiffOfTheSameForm(t *testing.T) {
	long := strings.Repeat("permit any\n", 5000)
	site := moduletest.NewSite(t, map[string]string{"goproxy.yml": "local_dirs: [out]", "out/acl": long, "salt/acl": long + "deny any\n"},
		state.Module(), file.Module())
	result := site.Call(t.Context(), proxy.DryRun, "state.single", "file.managed", site.Dir+"/out/acl", "source=salt://acl")
	want := `'diff': '--- \n+++ \n@@ -4998,3 +4998,4 @@\n permit any\n permit any\n permit any\n+deny any\n'`
	if got := fmt.Sprint(moduletest.Shown(result)); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
