//go:build packaging && linux

package packtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// container is an unpacked image, run as an engine would: on a read-only root
// with its volumes, as its user and with its environment. It shares our network.
type container struct {
	v1.Config
	t    *testing.T
	root string
}

func unpack(t *testing.T, file string) *container {
	image, err := tarball.ImageFromPath(file, nil)
	must(t, err)
	config, err := image.ConfigFile()
	must(t, err)
	c := &container{Config: config.Config, t: t, root: t.TempDir()}
	files := mutate.Extract(image)
	defer files.Close()
	tar := exec.CommandContext(t.Context(), "tar", "--extract", "--numeric-owner", "--directory", c.root)
	tar.Stdin = files
	output(t, tar)
	must(t, os.Chmod(c.root, 0o755))
	return c
}

// isolate comes before any mount. Only the calling test and its commands see those: its thread ends with it.
func (c *container) isolate() {
	runtime.LockOSThread()
	must(c.t, syscall.Unshare(syscall.CLONE_NEWNS))
	must(c.t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
	c.bind(c.root, "/")
}

// addNull gives the container the one device that Python needs of an engine.
func (c *container) addNull() {
	target := filepath.Join(c.root, os.DevNull)
	must(c.t, os.WriteFile(target, nil, 0o666))
	c.mount(os.DevNull, target)
}

// seal makes the root read-only, and mounts folders on it by their paths within.
func (c *container) seal(folders map[string]string) {
	for path := range c.Volumes {
		c.bind(filepath.Join(c.root, path), path)
	}
	for path, source := range folders {
		c.bind(source, path)
		c.protect(path)
	}
	c.protect("/")
}

func (c *container) bind(source, path string) {
	target := filepath.Join(c.root, path)
	must(c.t, os.MkdirAll(target, 0o755))
	c.mount(source, target)
}

func (c *container) mount(source, target string) {
	must(c.t, syscall.Mount(source, target, "", syscall.MS_BIND, ""))
	c.t.Cleanup(func() { must(c.t, syscall.Unmount(target, syscall.MNT_DETACH)) })
}

func (c *container) protect(path string) {
	must(c.t, syscall.Mount("", filepath.Join(c.root, path), "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
}

// command returns a program that is to run in the container, as process 1.
func (c *container) command(words ...string) *exec.Cmd {
	user, _, _ := strings.Cut(c.User, ":")
	id, err := strconv.ParseUint(user, 10, 32)
	if err != nil || id == 0 {
		c.t.Fatalf("the user %q is not a number other than root's", c.User)
	}
	command := exec.CommandContext(c.t.Context(), words[0], words[1:]...)
	command.Dir, command.Env = "/", c.Env
	command.SysProcAttr = &syscall.SysProcAttr{
		Chroot: c.root, Credential: &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}, Cloneflags: syscall.CLONE_NEWPID,
	}
	return command
}
