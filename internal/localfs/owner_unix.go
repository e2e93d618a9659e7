//go:build unix

package localfs

import (
	"io/fs"
	"syscall"
)

// Owner returns the numbers of a file's user and group, where the system has them.
func Owner(info fs.FileInfo) (uid, gid int, ok bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0, false
	}
	return int(stat.Uid), int(stat.Gid), true
}
