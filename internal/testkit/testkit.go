// Package testkit holds the small helpers that tests in any package may need.
package testkit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WaitFor polls a condition for up to a minute, and then fails with what instead returns.
func WaitFor(t testing.TB, holds func() bool, instead func() any) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting, with %+v", instead())
		}
	}
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	return string(text)
}

// WriteFile writes a file, and any folders that it needs.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), 0o600))
}

// InCheckout returns the absolute form of a path that starts at the module's root.
func InCheckout(t testing.TB, path string) string {
	dir, err := os.Getwd()
	Must(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, path)
		}
	}
	t.Fatal("the current folder is not in a checkout")
	return ""
}

// Recordings returns the paths of the recordings from real devices that match a pattern. There must be one at least.
//
// They are kept outside the repository, in $GOPROXY_RECORDINGS. Without that variable
// they are in ../shared/recordings, and the test skips if there is no such folder.
func Recordings(t testing.TB, pattern string) []string {
	t.Helper()
	dir := os.Getenv("GOPROXY_RECORDINGS")
	if dir == "" {
		dir = InCheckout(t, "../shared/recordings")
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			t.Skipf("there is no %s, and $GOPROXY_RECORDINGS names no other folder", dir)
		}
	}
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(paths) == 0 {
		t.Fatalf("no recording matches %s in %s", pattern, dir)
	}
	return paths
}

// Recording returns the text of one of the [Recordings].
func Recording(t testing.TB, name string) string {
	t.Helper()
	return ReadFile(t, Recordings(t, name)[0])
}
