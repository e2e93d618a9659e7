package examples_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"goproxy/examples"
)

func TestWriteAddsOnlyMissingFiles(t *testing.T) {
	for name, tree := range map[string]fs.FS{"fabric": examples.Fabric(), "mixed": examples.Mixed(), "starter": examples.Starter()} {
		dir := filepath.Join(t.TempDir(), "new")
		if written, err := examples.Write(dir, tree); err != nil || !slices.Contains(written, "pillar/proxy.sls") {
			t.Fatalf("%s: wrote %v, %v", name, written, err)
		}
		edited := filepath.Join(dir, "goproxy.yml")
		if err := os.WriteFile(edited, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Remove(filepath.Join(dir, "salt", "top.sls")); err != nil {
			t.Fatal(err)
		}
		if written, err := examples.Write(dir, tree); err != nil || !slices.Equal(written, []string{"salt/top.sls"}) {
			t.Errorf("%s: the second time, wrote %v, %v", name, written, err)
		}
		if data, err := os.ReadFile(edited); err != nil || string(data) != "mine" {
			t.Errorf("%s: the edited file holds %q, %v", name, data, err)
		}
	}
}
