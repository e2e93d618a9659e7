package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"goproxy/internal/fileio"
)

// openFolder opens a repository on this host, bare or not.
func openFolder(ctx context.Context, path string) (session, error) {
	dir := gitDir(path)
	if dir == "" {
		return session{}, errors.New("there is no git repository in that folder, or it cannot be read")
	}
	objects := filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRUDefault(), filesystem.Options{KeepDescriptors: true, AlternatesFS: osfs.New("/")})
	s := session{refs: refs{}, close: func() { _ = objects.Close() }}
	s.pack = func(w io.Writer, wants []plumbing.Hash, have holdings) error {
		lacking, err := reachable(ctx, objects, wants, have.has)
		if err == nil {
			const window = 1 // keeps the deltas that git has made, and looks for no more
			_, err = packfile.NewEncoder(w, objects, false).Encode(lacking, window)
		}
		return err
	}
	s.push = func(command *packp.Command, pack io.Reader) error {
		if filepath.Base(dir) == ".git" {
			return errors.New("it has a working copy, which a push would leave behind; use a bare repository")
		}
		if err := packfile.UpdateObjectStorage(objects, pack); err != nil {
			return err
		}
		return moveRef(objects, dir, command)
	}
	all, err := objects.IterReferences()
	if err != nil {
		return session{}, err
	}
	return s, all.ForEach(func(ref *plumbing.Reference) error {
		if ref.Type() == plumbing.HashReference && !strings.HasSuffix(ref.Name().String(), ".lock") {
			s.refs[ref.Name()] = ref.Hash()
		}
		return nil
	})
}

// gitDir returns the folder that has a repository's refs and objects, or "".
func gitDir(path string) string {
	follow := func(dir, file, prefix string) string {
		text, _ := os.ReadFile(filepath.Join(dir, file))
		return fileio.Abs(dir, strings.TrimPrefix(strings.TrimSpace(string(text)), prefix))
	}
	// The third is for a bare repository, a linked work tree or a submodule.
	for _, dir := range []string{filepath.Join(path, ".git"), path + ".git", follow(follow(path, ".git", "gitdir: "), "commondir", "")} {
		if len(existing([]string{filepath.Join(dir, "HEAD"), filepath.Join(dir, "objects")})) == 2 {
			return dir
		}
	}
	return ""
}

// reachable returns the objects that wants lead to and the other side lacks. Unlike go-git's
// revlist, it reads nothing that the other side has, and can end at a shallow clone's edge.
func reachable(ctx context.Context, objects *filesystem.Storage, wants []plumbing.Hash, has func(plumbing.Hash) bool) (found []plumbing.Hash, _ error) {
	edge, err := objects.Shallow()
	if err != nil {
		return nil, err
	}
	var unread []plumbing.Hash
	seen := map[plumbing.Hash]bool{}
	add := func(leadsOn bool, hashes ...plumbing.Hash) {
		for _, hash := range hashes {
			if seen[hash] || has(hash) {
				continue
			}
			if seen[hash], found = true, append(found, hash); leadsOn {
				unread = append(unread, hash)
			}
		}
	}
	for add(true, wants...); len(unread) > 0 && ctx.Err() == nil; unread = unread[1:] {
		next, err := object.GetObject(objects, unread[0])
		if err != nil {
			return nil, fmt.Errorf("its object %s: %w", unread[0], err)
		}
		switch next := next.(type) {
		case *object.Tag:
			add(true, next.Target)
		case *object.Commit:
			if add(true, next.TreeHash); !slices.Contains(edge, next.Hash) {
				add(true, next.ParentHashes...)
			}
		case *object.Tree:
			for _, entry := range next.Entries {
				if entry.Mode != filemode.Submodule {
					add(entry.Mode == filemode.Dir, entry.Hash)
				}
			}
		}
	}
	return found, ctx.Err()
}
