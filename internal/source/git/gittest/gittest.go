// Package gittest makes git repositories for tests, and serves them. It needs no git program.
package gittest

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Files are texts by path. A text may also be [Deleted], [Submodule] or a [Link].
type Files = map[string]string

// Texts that stand for something else.
const (
	Deleted   = "\x00deleted"
	Submodule = "\x00submodule"
	link      = "\x00link "
)

// Link stands for a symbolic link.
func Link(target string) string { return link + target }

// Repo is a bare repository, which real git can read too. It is safe for concurrent use.
type Repo struct {
	// Dir ends in "repo.git".
	Dir string

	t       testing.TB
	mu      sync.Mutex
	storage *filesystem.Storage
	files   map[plumbing.Hash]Files // of each commit

	url                      func() string
	isDown                   atomic.Bool
	login                    atomic.Pointer[[2]string]
	requests, fetches, packs atomic.Int64
}

// New returns a repository without commits, which lasts as long as the test.
func New(t testing.TB) *Repo {
	r := &Repo{Dir: filepath.Join(t.TempDir(), "repo.git"), t: t, files: map[plumbing.Hash]Files{}}
	r.storage, r.url = filesystem.NewStorage(osfs.New(r.Dir), cache.NewObjectLRUDefault()), sync.OnceValue(r.listen)
	r.must(r.storage.Init())
	r.must(os.WriteFile(filepath.Join(r.Dir, "config"), []byte("[core]\n\tbare = true\n"), 0o600))
	r.must(r.storage.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.Master)))
	return r
}

func (r *Repo) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

// FileURL returns the repository's file:// URL.
func (r *Repo) FileURL() string { return "file://" + r.Dir }

// Commit changes some files on a branch, which it makes if need be. It returns the commit's hash.
func (r *Repo) Commit(branch string, changes Files) string { return r.commit(branch, changes, false) }

// ForcePush gives a branch a new history of one commit, with just these files. It returns that commit's hash.
func (r *Repo) ForcePush(branch string, files Files) string { return r.commit(branch, files, true) }

func (r *Repo) commit(branch string, changes Files, isFirst bool) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, files := plumbing.NewBranchReferenceName(branch), Files{}
	commit := &object.Commit{Author: r.author(), Committer: r.author(), Message: "Change\n"}
	if parent, err := r.storage.Reference(name); err == nil && !isFirst {
		commit.ParentHashes, files = []plumbing.Hash{parent.Hash()}, maps.Clone(r.files[parent.Hash()])
	}
	maps.Copy(files, changes)
	maps.DeleteFunc(files, func(_, text string) bool { return text == Deleted })
	commit.TreeHash = r.tree(files)
	hash := r.store(commit.Encode)
	r.files[hash] = files
	r.setRef(name, hash)
	return hash.String()
}

// author has a time of its own for each commit, and the same in each run.
func (r *Repo) author() object.Signature {
	return object.Signature{Name: "Test", Email: "test@example.com", When: time.Unix(1_700_000_000+int64(len(r.files)), 0).UTC()}
}

func (r *Repo) tree(files Files) plumbing.Hash {
	var tree object.Tree
	folders := map[string]Files{}
	for name, text := range files {
		folder, rest, isNested := strings.Cut(name, "/")
		target, isLink := strings.CutPrefix(text, link)
		switch {
		case isNested && folders[folder] == nil:
			folders[folder] = Files{rest: text}
		case isNested:
			folders[folder][rest] = text
		case isLink:
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Symlink, Hash: r.blob(target)})
		case text == Submodule:
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Submodule, Hash: plumbing.Hash{1}})
		default:
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: r.blob(text)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: r.tree(folders[name])})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return r.store(tree.Encode)
}

func (r *Repo) blob(text string) plumbing.Hash {
	return r.store(func(o plumbing.EncodedObject) error {
		o.SetType(plumbing.BlobObject)
		_, err := o.(*plumbing.MemoryObject).Write([]byte(text))
		return err
	})
}

func (r *Repo) store(encode func(plumbing.EncodedObject) error) plumbing.Hash {
	o := &plumbing.MemoryObject{}
	if r.must(encode(o)); r.storage.HasEncodedObject(o.Hash()) != nil {
		_, err := r.storage.SetEncodedObject(o)
		r.must(err)
	}
	return o.Hash()
}

// setRef replaces the file whole, as git does, since a daemon may be reading it.
func (r *Repo) setRef(name plumbing.ReferenceName, hash plumbing.Hash) {
	draft, file := filepath.Join(r.Dir, "draft"), filepath.Join(r.Dir, name.String())
	r.must(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(draft, []byte(hash.String()+"\n"), 0o600), os.Rename(draft, file)))
}

// resolve returns the commit of a branch or of a hash.
func (r *Repo) resolve(from string) plumbing.Hash {
	if plumbing.IsHash(from) {
		return plumbing.NewHash(from)
	}
	ref, err := r.storage.Reference(plumbing.NewBranchReferenceName(from))
	r.must(err)
	return ref.Hash()
}

// Branch points a branch at another one, or at a commit.
func (r *Repo) Branch(name, from string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setRef(plumbing.NewBranchReferenceName(name), r.resolve(from))
}

// Tag makes or moves an annotated tag of a branch or a commit.
func (r *Repo) Tag(name, from string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tag := &object.Tag{Name: name, Tagger: r.author(), Message: "Release\n", TargetType: plumbing.CommitObject, Target: r.resolve(from)}
	r.setRef(plumbing.NewTagReferenceName(name), r.store(tag.Encode))
}

// DeleteBranch removes a branch.
func (r *Repo) DeleteBranch(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.must(r.storage.RemoveReference(plumbing.NewBranchReferenceName(name)))
}
