package localfs_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/localfs"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site returns a configuration folder with out/ and private/key in it.
func site(t *testing.T, settings string) (string, localfs.FS) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "out"), 0o755))
	must(t, os.Mkdir(filepath.Join(dir, "private"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "private", "key"), []byte("kept"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "goproxy.yml"), []byte("state_dir: state\n"+settings), 0o600))
	cfg, err := config.Load(dir, func(string) string { return "" }, nil)
	must(t, err)
	return dir, localfs.New(cfg)
}

func TestNothingIsAllowedByDefault(t *testing.T) {
	dir, files := site(t, "")
	err := files.WriteFile("out/sw1.cfg", nil, 0o600)
	if line := `local_dirs: ["` + dir + `/out"]`; !errors.Is(err, localfs.ErrOutside) || !strings.HasSuffix(err.Error(), line) {
		t.Errorf("got %v, want a refusal that ends in %s", err, line)
	}
}

func TestNoPathLeadsOut(t *testing.T) {
	dir, files := site(t, "local_dirs: [out]")
	for link, target := range map[string]string{
		"folder": "../private", "file": "../private/key", "absolute": dir + "/private/key",
		"dangling": "../private/new", "loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, "out", link)))
	}
	for _, path := range []string{
		"", "private/key", dir + "/private/key", "out/../private/key", "out-too/key", "out/nul\x00",
		"out/folder/key", "out/folder/new", "out/file", "out/absolute", "out/dangling", "out/dangling/new", "out/loop",
	} {
		_, readErr := files.ReadFile(path)
		_, statErr := files.Stat(path)
		for operation, err := range map[string]error{
			"ReadFile": readErr, "Stat": statErr, "WriteFile": files.WriteFile(path, []byte("lost"), 0o600),
			"Chmod": files.Chmod(path, 0o777), "Mkdir": files.Mkdir(path, 0o700), "MkdirAll": files.MkdirAll(path, 0o700),
		} {
			if err == nil {
				t.Errorf("%s(%q) was allowed", operation, path)
			}
		}
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "private"))
	if key, _ := os.ReadFile(filepath.Join(dir, "private", "key")); len(entries) != 1 || string(key) != "kept" {
		t.Errorf("private/ now holds %v, and its key %q", entries, key)
	}
}

func TestWriteKeepsModeAndLink(t *testing.T) {
	dir, files := site(t, "local_dirs: [out]")
	must(t, files.WriteFile("out/sw1.cfg", []byte("old"), 0o600))
	must(t, files.Chmod("out/sw1.cfg", 0o640))
	must(t, os.Symlink(dir+"/out/sw1.cfg", dir+"/out/latest"))
	must(t, files.WriteFile("out/latest", []byte("new"), 0o666))

	content, err := files.ReadFile("out/sw1.cfg")
	must(t, err)
	info, err := files.Stat("out/sw1.cfg")
	must(t, err)
	entries, _ := os.ReadDir(dir + "/out")
	if string(content) != "new" || info.Mode() != 0o640 || len(entries) != 2 {
		t.Errorf("got %q with mode %v among %v", content, info.Mode(), entries)
	}
}

func TestReadersNeverSeeHalfAFile(t *testing.T) {
	_, files := site(t, "local_dirs: [out]")
	const size = 1 << 16
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c"} {
		writers.Go(func() {
			for range 10 {
				if err := files.WriteFile("out/shared", []byte(strings.Repeat(letter, size)), 0o600); err != nil {
					t.Error(err)
				}
				if got, err := files.ReadFile("out/shared"); err != nil || len(got) != size || strings.Count(string(got), string(got[:1])) != size {
					t.Errorf("read %d mixed bytes, with error %v", len(got), err)
				}
			}
		})
	}
	writers.Wait()
}

func TestConfiguredFolderIsMadeOnRequest(t *testing.T) {
	_, files := site(t, "local_dirs: [backups/daily]")
	if err := files.WriteFile("backups/daily/sw1.cfg", nil, 0o600); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing folder", err)
	}
	must(t, files.MkdirAll("backups/daily/ams1", 0o700))
	must(t, files.WriteFile("backups/daily/ams1/sw1.cfg", nil, 0o600))
}

func TestOnlyRegularFilesOfBoundedSizeAreRead(t *testing.T) {
	dir, files := site(t, "local_dirs: [out]")
	must(t, files.WriteFile("out/image", nil, 0o600))
	must(t, os.Truncate(dir+"/out/image", localfs.MaxFileSize+1))
	if _, err := files.ReadFile("out/image"); !errors.As(err, new(*value.LimitError)) {
		t.Errorf("got %v, want a limit", err)
	}
	if _, err := files.ReadFile("out"); err == nil || err.Error() != "out: it is not a regular file" {
		t.Errorf("reading a folder gave %v", err)
	}
}
