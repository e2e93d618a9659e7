package plan

import (
	"os"
	"path/filepath"
	"testing"

	"goproxy/internal/backup"
	"goproxy/internal/mirror"
	"goproxy/internal/testkit"
)

func TestConfigsAreFoundUnderTheMirrorsNames(t *testing.T) {
	dir := t.TempDir()
	for _, id := range []string{"sw1", "dc1:leaf1", "zürich-1", "a+b"} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, mirror.FileName(id)), []byte(id), 0o600))
		configs, err := ConfigsIn(dir)
		testkit.Must(t, err)
		if got, err := configs.Find(id, backup.Log{}); err != nil || got.Text != id {
			t.Errorf("%s: %+v, %v", id, got, err)
		}
	}
}
