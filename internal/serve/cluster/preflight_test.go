package cluster

import (
	"strings"
	"testing"

	"goproxy/internal/statedir"
)

func TestChangesThatWaitInTheStateFolderAreRefused(t *testing.T) {
	for kind, want := range map[string]string{"scheduled": "scheduled commits for leaf1", "uncommitted": "commit: False for leaf1"} {
		dir := t.TempDir()
		record := statedir.Open[[]string](dir, kind, "leaf1", 1)
		if err := record.Write(nil); err != nil {
			t.Fatal(err)
		}
		if err := checkNothingWaits(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with a record in %s: got %v, want %q", kind, err, want)
		}
		if err := record.Delete(); err != nil {
			t.Fatal(err)
		}
		if err := checkNothingWaits(dir); err != nil {
			t.Errorf("once %s is empty: %v", kind, err)
		}
	}
}
