//go:build packaging && linux

package packtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// It installs what is committed, and so finds a file that git has not been given.
func TestInstallFromAClone(t *testing.T) {
	origin, err := filepath.Abs(checkout)
	must(t, err)
	clone, prefix := t.TempDir(), t.TempDir()
	runIn(t, clone, "git", "clone", "--depth=1", "file://"+origin, ".")
	runIn(t, clone, "make", "install", "VERSION="+version, "PREFIX="+prefix)
	must(t, os.RemoveAll(clone))
	checkRuns(t, filepath.Join(prefix, "bin/goproxy"))
	checkCompletions(t, filepath.Join(prefix, "share"), "site-functions")
}

func TestDist(t *testing.T) {
	dist := build(t, "dist")
	folder, deb := "goproxy_1.2.3_"+platform, "goproxy_1.2.3-1_"+runtime.GOARCH+".deb"
	contains(t, runIn(t, dist, "sha256sum", "--check", "SHA256SUMS"), folder+".tar.gz: OK", deb+": OK", ".rpm: OK")

	t.Run("archive", func(t *testing.T) {
		runIn(t, dist, "tar", "-xzf", folder+".tar.gz")
		checkRuns(t, filepath.Join(dist, folder, "goproxy"))
	})
	t.Run("deb", func(t *testing.T) {
		needRoot(t)
		root := emptySystem(t)
		dpkg := func(args ...string) {
			// The system has no shell to run the scripts in. They heed $DPKG_ROOT.
			scratch := []string{"--root=" + root, "--log=" + filepath.Join(root, "log"), "--force-script-chrootless", "--force-depends"}
			runIn(t, dist, "dpkg", append(scratch, args...)...)
		}
		dpkg("--install", deb)
		dpkg("--install", deb) // as an upgrade
		checkRuns(t, filepath.Join(root, "usr/bin/goproxy"))
		checkCompletions(t, filepath.Join(root, "usr/share"), "vendor-completions")
		for _, unit := range []string{"goproxy.service", "goproxy@.service"} {
			contains(t, read(t, root, "usr/lib/systemd/system", unit), "ExecStart=/usr/bin/goproxy run", "User=goproxy")
		}
		contains(t, read(t, root, "etc/passwd"), ":999:999::/var/lib/goproxy:")

		dpkg("--purge", "goproxy")
		contains(t, runIn(t, root, "stat", "--format=%n %u:%g %a", "etc/goproxy", "var/lib/goproxy"), "etc/goproxy 0:999 750", "var/lib/goproxy 999:999 700")
		if _, err := os.Stat(filepath.Join(root, "usr/bin/goproxy")); err == nil {
			t.Error("the binary has outlasted its package")
		}
	})
}

// emptySystem returns a root folder with no packages and no users.
func emptySystem(t *testing.T) string {
	root := t.TempDir()
	for _, file := range []string{"etc/passwd", "etc/group", "var/lib/dpkg/status"} {
		path := filepath.Join(root, file)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, nil, 0o644))
	}
	return root
}
