package filetree

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	files := salttest.Files{
		"outside": "x", "file": "x", "tree/hosts/file": "x", "tree/hosts/binary/key": "\x00\xff\n", "tree/hosts/latin/motd": "a\nZ\xfcrich",
		"tree/hosts/leaves/a": "", "tree/hosts/dangles/a": "",
	}
	want := map[string]string{
		"other": "{}", "..": "the id cannot", "../hosts": "the id cannot", "file": "tree/hosts/file must be a folder", "binary": `{'key': b'\x00\xff'}`,
		"latin": "tree/hosts/latin/motd:2:", "leaves": "outside the roots", "dangles": "link to nothing",
	}
	for name, text := range salttest.Encodings("Zürich\nline\n") {
		files["tree/hosts/"+name+"/motd"], want[name] = text, `{'motd': 'Zürich\nline'}`
	}
	dir := salttest.Chdir(t, files)
	testkit.Must(t, os.Symlink(dir+"/outside", "tree/hosts/leaves/link"))
	testkit.Must(t, os.Symlink("gone", "tree/hosts/dangles/link"))
	cfg := &config.Config{Dir: dir}
	revision, err := tree.LoadRevision(t.Context(), tree.Layout{PillarFolders: append(Folders(cfg, dir+"/tree"), dir+"/gone", dir+"/file")}, nil)
	testkit.Must(t, err)
	read := func(rootDir, id string) string {
		pillar, err := readEntry(cfg, fields.Of(rootDir)).read(t.Context(), external.Query{
			ID: id, Folders: revision.Folders, Renderer: func() *render.Renderer { return &render.Renderer{} },
		})
		if err != nil {
			return fmt.Sprint(err)
		}
		return value.Repr(pillar)
	}
	for id, want := range want {
		if got := read("tree", id); !strings.Contains(got, want) {
			t.Errorf("%s: %s", id, got)
		}
	}
	for _, rootDir := range []string{"gone", "file"} {
		if got := read(rootDir, "sw1"); got != "there is no folder "+rootDir {
			t.Error(got)
		}
	}
}
