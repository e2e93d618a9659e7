package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/gofrs/flock"

	"goproxy/internal/source/git"
	"goproxy/internal/statedir"
)

// repository is the mirror's folder, under its lock. All is written in the order objects, branch,
// files, progress, each whole and on the disk before the next. So no crash leaves a branch that lacks an object.
type repository struct {
	*git.Mirror
	objects *filesystem.Storage
	lock    *flock.Flock

	head     plumbing.Hash // the newest commit, which publish moves the branch to
	tree     object.Tree   // head's, with what is staged
	progress progress
	shown    string // the commit that the files in the folder are of
}

// progress saves reading the whole history. It can be made again from that.
type progress struct {
	Head  string              `json:"head"`
	Files map[string]position `json:"files"`
}

func (r *repository) inGit(names ...string) string {
	return filepath.Join(r.Dir, ".git", filepath.Join(names...))
}

func (r *repository) progressRecord() statedir.Record[progress] {
	return statedir.Open[progress](r.inGit(), "goproxy", "progress", 1)
}

func openRepository(ctx context.Context, settings *git.Mirror) (_ *repository, err error) {
	r := &repository{Mirror: settings}
	// A folder that has something else in it is somebody's work, perhaps the state tree.
	entries, _ := os.ReadDir(r.Dir)
	gitEntries, _ := os.ReadDir(r.inGit())
	isForeign := len(gitEntries) > 0 || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" && e.Name() != ".git" })
	if _, err := os.Stat(r.inGit("goproxy")); isForeign && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not empty, and is no mirror that goproxy has made; name a new folder in backup:git:dir", r.Dir)
	}
	if err := os.MkdirAll(r.inGit("goproxy"), 0o700); err != nil {
		return nil, err
	}
	r.lock = flock.New(r.inGit("goproxy", "lock"))
	if _, err := r.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another goproxy that writes to it: %w", err)
	}
	r.objects = filesystem.NewStorage(osfs.New(r.inGit()), cache.NewObjectLRU(8*cache.MiByte))
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if err := cmp.Or(r.objects.Init(), r.write(r.inGit("HEAD"), []byte("ref: "+r.Branch+"\n"))); err != nil {
		return nil, err
	}
	switch ref, err := r.objects.Reference(r.Branch); {
	case err == nil:
		r.head = ref.Hash()
	case !errors.Is(err, plumbing.ErrReferenceNotFound):
		return nil, err
	}
	return r, nil
}

func (r *repository) close() { _, _ = r.objects.Close(), r.lock.Close() }

// write leaves a file alone that has this content.
func (r *repository) write(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return statedir.Replace(path, content)
}

func (r *repository) setRef(name plumbing.ReferenceName) error {
	return r.write(r.inGit(name.String()), []byte(r.head.String()+"\n"))
}

// follow starts from the remote's branch, if somebody else has moved that. What was not pushed is then made anew from the
// records. The old commits stay under a ref, since their versions may have expired.
func (r *repository) follow(ctx context.Context) (moved bool, _ error) {
	theirs, err := r.Remote.Fetch(ctx, r.objects, r.head, func(pack io.Reader) error {
		if r.head.IsZero() {
			return packfile.UpdateObjectStorage(r.objects, pack)
		}
		return packfile.UpdateObjectStorage(looseStorage{r.objects, r}, pack) // each further pack would slow every read
	})
	if err != nil || theirs.IsZero() {
		return false, err
	}
	if _, err := object.GetCommit(r.objects, theirs); err != nil {
		return false, fmt.Errorf("the remote %s has not sent its branch: %w", r.Remote.URL, err)
	}
	if !r.head.IsZero() && !git.LeadsTo(r.objects, theirs, r.head) {
		if err := r.setRef(plumbing.ReferenceName("refs/unpushed/" + r.head.String())); err != nil {
			return false, err
		}
	}
	r.head = theirs
	return true, nil
}

// load reads head's tree, and the commits since the progress was last noted.
func (r *repository) load() error {
	noted, _, _ := r.progressRecord().Read() // without it, all commits are read
	r.shown, r.progress = noted.Head, progress{Files: map[string]position{}}
	if r.head.IsZero() {
		return nil
	}
	commit, err := object.GetCommit(r.objects, r.head)
	if err != nil {
		return fmt.Errorf("%s: the commit %s: %w", r.Dir, r.head, err)
	}
	tree, err := commit.Tree()
	if err != nil {
		return fmt.Errorf("%s: the tree of %s: %w", r.Dir, r.head, err)
	}
	r.tree.Entries = tree.Entries
	take := func(positions map[string]position) {
		for file, p := range positions {
			if _, hasNewer := r.progress.Files[file]; !hasNewer {
				r.progress.Files[file] = p
			}
		}
	}
	return object.NewCommitPreorderIter(commit, nil, nil).ForEach(func(commit *object.Commit) error {
		if commit.Hash.String() == noted.Head {
			take(noted.Files)
			return storer.ErrStop
		}
		take(positionsIn(commit.Message))
		return nil
	})
}

func (r *repository) stage(name, text string) error {
	hash, err := r.store(func(o plumbing.EncodedObject) error {
		o.SetType(plumbing.BlobObject)
		w, _ := o.Writer() // it is in memory
		_, err := io.WriteString(w, text)
		return err
	})
	if err != nil {
		return err
	}
	entry := object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: hash}
	if i := slices.IndexFunc(r.tree.Entries, func(e object.TreeEntry) bool { return e.Name == name }); i >= 0 {
		r.tree.Entries[i] = entry
	} else {
		r.tree.Entries = append(r.tree.Entries, entry)
	}
	return nil
}

func (r *repository) commit(changes []change) (err error) {
	commit := describe(changes)
	if !r.head.IsZero() {
		commit.ParentHashes = []plumbing.Hash{r.head}
	}
	sort.Sort(object.TreeEntrySorter(r.tree.Entries))
	if commit.TreeHash, err = r.store(r.tree.Encode); err != nil {
		return err
	}
	hash, err := r.store(commit.Encode)
	if err == nil {
		r.head = hash
		maps.Copy(r.progress.Files, positionsIn(commit.Message))
	}
	return err
}

// publish moves the branch to head, and brings the devices' files and git's index in line with it.
func (r *repository) publish() error {
	if r.head.IsZero() {
		return nil
	}
	if err := r.setRef(r.Branch); err != nil || r.shown == r.head.String() {
		return err
	}
	commit, err := object.GetCommit(r.objects, r.head)
	if err != nil {
		return err
	}
	tree, err := commit.Tree()
	if err != nil {
		return err
	}
	before := map[string]plumbing.Hash{}
	if old, err := r.objects.Index(); err == nil {
		for _, entry := range old.Entries {
			before[entry.Name] = entry.Hash
		}
	}
	listed := &index.Index{Version: 2}
	for _, entry := range tree.Entries {
		// What else a remote has is kept in the commits, and never written here.
		if entry.Mode != filemode.Regular || !strings.HasSuffix(entry.Name, extension) || strings.ContainsAny(entry.Name, `/\`) {
			continue
		}
		listed.Entries = append(listed.Entries, &index.Entry{Name: entry.Name, Mode: entry.Mode, Hash: entry.Hash})
		if before[entry.Name] != entry.Hash {
			if err := r.checkOut(tree, entry); err != nil {
				return err
			}
		}
	}
	var encoded bytes.Buffer
	if err := index.NewEncoder(&encoded).Encode(listed); err != nil {
		return err
	}
	if err := r.write(r.inGit("index"), encoded.Bytes()); err != nil {
		return err
	}
	r.progress.Head = r.head.String()
	return r.progressRecord().Write(r.progress)
}

func (r *repository) checkOut(tree *object.Tree, entry object.TreeEntry) error {
	file, err := tree.TreeEntryFile(&entry)
	if err != nil {
		return err
	}
	text, err := file.Contents()
	if err != nil {
		return err
	}
	return r.write(filepath.Join(r.Dir, entry.Name), []byte(text))
}

func (r *repository) store(encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	o := &plumbing.MemoryObject{}
	if err := encode(o); err != nil {
		return plumbing.ZeroHash, err
	}
	return looseStorage{r.objects, r}.SetEncodedObject(o)
}

// looseStorage writes each object to a file of its own. Unlike go-git, it waits for the disk.
type looseStorage struct {
	storer.Storer
	repository *repository
}

func (s looseStorage) SetEncodedObject(o plumbing.EncodedObject) (plumbing.Hash, error) {
	content, err := o.Reader()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	var packed bytes.Buffer
	w := objfile.NewWriter(&packed)
	if err := w.WriteHeader(o.Type(), o.Size()); err != nil {
		return plumbing.ZeroHash, err
	}
	_, err = io.Copy(w, content)
	if err := cmp.Or(err, w.Close()); err != nil {
		return plumbing.ZeroHash, err
	}
	name := o.Hash().String()
	return o.Hash(), s.repository.write(s.repository.inGit("objects", name[:2], name[2:]), packed.Bytes())
}
