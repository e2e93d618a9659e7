package hoptest

import (
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

// Expect wants an error that has each of the phrases and not the start of
// [Password]. With no phrase, or an empty one, it wants no error.
func Expect(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if strings.Join(phrases, "") == "" {
		testkit.Must(t, err)
		return
	}
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("got the error %v\nwant one with %q and no password", err, phrase)
		}
	}
}

// File writes a temporary file, and returns its path.
func File(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	testkit.WriteFile(t, path, text)
	return path
}
