package secrets

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"goproxy/internal/salt/salttest"
)

func TestRealGPGLeavesTheFolderAloneAndNothingBehind(t *testing.T) {
	if _, err := exec.LookPath("gpg"); err != nil {
		t.Skip("gpg is not installed")
	}
	key := newKey()
	// A socket's path is short, which that of t.TempDir is not.
	dir, temporary := must(os.MkdirTemp("", "keys")), must(os.MkdirTemp("", "tmp"))
	t.Cleanup(func() {
		check(errors.Join(os.Chmod(dir, 0o700), os.Chmod(filepath.Join(dir, agentFolder), 0o700), os.RemoveAll(temporary), removeHome(context.Background(), dir)))
	})
	must(runGnuPG(t.Context(), key.armoured(), "gpg", "--homedir", dir, "--batch", "--import"))
	must(runGnuPG(t.Context(), "", "gpgconf", "--homedir", dir, "--kill", "all"))
	awaitNoProcessWith(t, dir)
	check(errors.Join(os.Chmod(dir, 0o500), os.Chmod(filepath.Join(dir, agentFolder), 0o500)))
	before := must(os.Stat(dir)).ModTime()

	s := must(load(t, salttest.Files{"goproxy.yml": "gpg_keydir: " + dir}, nil))
	t.Setenv("TMPDIR", temporary)
	if got, err := s.access().Decrypt(t.Context(), key.encrypt("hush"), false); err != nil || got != "hush" {
		t.Fatalf("got %q, %v", got, err)
	}
	if !must(os.Stat(dir)).ModTime().Equal(before) { // as root may, in spite of the mode
		t.Error("gpg has written in the key folder")
	}
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("%v stayed behind", left)
	}
	awaitNoProcessWith(t, dir)
	awaitNoProcessWith(t, temporary)
}

func awaitNoProcessWith(t *testing.T, argument string) {
	t.Helper()
	hasIt := func(path string) bool {
		line, _ := os.ReadFile(path)
		return strings.Contains(string(line), argument)
	}
	for tries := 0; slices.ContainsFunc(must(filepath.Glob("/proc/*/cmdline")), hasIt); tries++ {
		if tries == 500 {
			t.Fatalf("a process still runs in %s", argument)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
