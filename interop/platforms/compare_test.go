//go:build interop

package platforms

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// comparer returns a function that has Salt's own functions and goproxy's ask the same switch.
// Only a report on failing.yml may fail.
func comparer(t *testing.T) func(driver string, options harness.Settings, calls ...[]string) {
	ctx := harness.Lifetime(t)
	binary, salt := harness.BuildGoproxy(ctx, t), harness.StartPython(ctx, t, harness.Salt3006, "salt_napalm.py", "--proxyid")
	files, err := filepath.Abs("testdata")
	testkit.Must(t, err)
	roots := harness.Settings{"base": []string{files}}
	return func(driver string, options harness.Settings, calls ...[]string) {
		dir := t.TempDir()
		proxy := harness.Settings{"proxytype": "napalm", "driver": driver, "host": "127.0.0.1", "username": "admin", "password": "admin", "optional_args": options}
		testkit.Must(t, harness.Settings{"proxy": proxy, "state_dir": dir, "lock_dir": dir, "file_roots": roots}.Write(filepath.Join(dir, "goproxy.yml")))
		for _, words := range calls {
			var theirs any
			testkit.Must(t, salt.Ask(harness.Settings{"proxy": proxy, "words": words}, &theirs))
			said, err := harness.Command(ctx, binary, slices.Concat([]string{"call", "-c", dir, "-d", "sw1", "--out", "json"}, words)...).Output()
			var ours map[string]any
			if (err != nil) != slices.Contains(words, "salt://failing.yml") || json.Unmarshal(said, &ours) != nil {
				t.Errorf("%s %q: %v: %s", driver, words, err, said)
			} else if diff := cmp.Diff(theirs, ours["sw1"]); diff != "" {
				t.Errorf("%s %q (-Salt +goproxy):\n%s", driver, words, diff)
			}
		}
	}
}

// sshOptions returns a function that gives the options to reach a server, which ends with the test.
func sshOptions(t *testing.T) func(*lab.Server, error) harness.Settings {
	return func(server *lab.Server, err error) harness.Settings {
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		return harness.Settings{"port": server.Port(), "fingerprint": server.Fingerprint()}
	}
}
