package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
)

// entry is a file, a folder or a symbolic link in an archive.
type entry struct {
	path    string
	mode    fs.FileMode
	owner   int // the user and the group
	content []byte
	target  string // of a link
}

// tarGz archives entries in their order, with nothing of this host in the result.
func (r release) tarGz(entries []entry) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressor)
	for _, e := range entries {
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: e.path, Size: int64(len(e.content)),
			Mode: int64(e.mode.Perm()), Uid: e.owner, Gid: e.owner, ModTime: r.time,
		}
		if e.mode.IsDir() {
			header.Typeflag, header.Name = tar.TypeDir, e.path+"/"
		}
		if e.mode&fs.ModeSticky != 0 {
			header.Mode |= 0o1000
		}
		if e.target != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, e.target
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return out.Bytes(), err
}
