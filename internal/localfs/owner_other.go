//go:build !unix

package localfs

import "io/fs"

// Owner returns the numbers of a file's user and group, where the system has them.
func Owner(fs.FileInfo) (uid, gid int, ok bool) { return 0, 0, false }
