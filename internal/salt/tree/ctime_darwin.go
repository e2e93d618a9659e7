package tree

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime returns a file's ctime, which rsync and tar cannot set back as they do its mtime.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
