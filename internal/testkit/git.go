package testkit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Commit commits all in dir to the branch main, but for the files and folders with some names. It needs no
// git, and makes the repository if there is none. A folder that is a repository itself becomes a submodule.
func Commit(dir string, leftOut ...string) (string, error) {
	c := committer{openGit(dir), append(leftOut, ".git")}
	defer c.Close()
	tree, err := c.tree(dir)
	if err != nil {
		return "", err
	}
	commit := &object.Commit{TreeHash: tree, Message: "A change"}
	if last, err := c.Reference(plumbing.Main); err == nil {
		commit.ParentHashes = []plumbing.Hash{last.Hash()}
	}
	hash, err := c.store(commit.Encode)
	for _, ref := range []*plumbing.Reference{plumbing.NewHashReference(plumbing.Main, hash), plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.Main)} {
		if err == nil {
			err = c.SetReference(ref)
		}
	}
	return hash.String(), err
}

func openGit(dir string) *filesystem.Storage {
	return filesystem.NewStorage(osfs.New(filepath.Join(dir, ".git")), cache.NewObjectLRUDefault())
}

type committer struct {
	*filesystem.Storage
	leftOut []string
}

func (c committer) store(encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return c.SetEncodedObject(encoded)
}

func (c committer) tree(dir string) (plumbing.Hash, error) {
	entries, err := os.ReadDir(dir)
	tree := &object.Tree{}
	for _, entry := range entries {
		if err == nil && !slices.Contains(c.leftOut, entry.Name()) {
			added := object.TreeEntry{Name: entry.Name()}
			added.Mode, added.Hash, err = c.entry(filepath.Join(dir, entry.Name()), entry)
			tree.Entries = append(tree.Entries, added)
		}
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	sortKey := func(e object.TreeEntry) string {
		if e.Mode == filemode.Dir {
			return e.Name + "/"
		}
		return e.Name
	}
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	return c.store(tree.Encode)
}

func (c committer) entry(path string, entry fs.DirEntry) (filemode.FileMode, plumbing.Hash, error) {
	if entry.IsDir() {
		if head, err := openGit(path).Reference(plumbing.Main); err == nil {
			return filemode.Submodule, head.Hash(), nil
		}
		hash, err := c.tree(path)
		return filemode.Dir, hash, err
	}
	mode := filemode.Regular
	content, err := os.ReadFile(path)
	if target, notLink := os.Readlink(path); notLink == nil {
		mode, content, err = filemode.Symlink, []byte(target), nil
	}
	if err != nil {
		return mode, plumbing.ZeroHash, err
	}
	hash, err := c.store(func(blob plumbing.EncodedObject) error {
		blob.SetType(plumbing.BlobObject)
		_, err := blob.(*plumbing.MemoryObject).Write(content)
		return err
	})
	return mode, hash, err
}
