package localfs

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"goproxy/internal/fileio"
)

// WriteFile replaces a file atomically: a reader, also after a power cut, finds
// the old content or the new. A file that exists keeps its mode and its owner,
// and a new one gets perm less the umask. Its folder must exist.
func (f FS) WriteFile(path string, content []byte, perm fs.FileMode) error {
	return f.within(path, func(root *os.Root, name string) error {
		old, err := root.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case old.Mode()&fs.ModeSymlink != 0:
			return errors.New("it is a symbolic link that leads nowhere")
		case !old.Mode().IsRegular():
			return fileio.ErrIrregular
		default:
			perm = 0o600 // until it has the old file's
		}
		temporary := filepath.Join(filepath.Dir(name), ".goproxy-"+rand.Text())
		file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		defer func() { _ = root.Remove(temporary) }() // it is gone if all went well
		if err := errors.Join(fill(file, content, old), file.Close()); err != nil {
			return err
		}
		if err := root.Rename(temporary, name); err != nil {
			return err
		}
		return syncDir(root, filepath.Dir(name))
	})
}

// fill writes a file that is to stand in for old, which may be nil.
func fill(file *os.File, content []byte, old fs.FileInfo) error {
	if _, err := file.Write(content); err != nil {
		return err
	}
	if old != nil {
		_ = file.Chown(Owner(old)) // only root may give a file away; others replace it with their own
		if err := file.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	return file.Sync()
}

func syncDir(root *os.Root, name string) error {
	dir, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Owner returns the numbers of the user and the group of a file on this host.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
