package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"goproxy/internal/statedir"
	"goproxy/value"
)

// cacheSize bounds the objects that each pack keeps unpacked.
const cacheSize = 16 * cache.MiByte

// pack is the objects of one fetch. Its file is closed once nothing refers to it.
type pack struct {
	packName
	stem  string // the path of its two files, without the extension
	index *idxfile.MemoryIndex

	mu      sync.Mutex // go-git cannot read from two goroutines
	objects *packfile.Packfile
}

// packFile is a file as go-git wants it.
type packFile struct{ *os.File }

func (packFile) Lock() error   { return nil }
func (packFile) Unlock() error { return nil }

func newPack(dir string, name packName, file *os.File, index *idxfile.MemoryIndex) *pack {
	objects := packfile.NewPackfileWithCache(index, nil, packFile{file}, cache.NewObjectLRU(cacheSize), 0)
	return &pack{packName: name, stem: filepath.Join(dir, name.Name), index: index, objects: objects}
}

// openPack returns nil for one that is missing or damaged.
func openPack(dir string, name packName) *pack {
	stem, index := filepath.Join(dir, filepath.Base(name.Name)), idxfile.NewMemoryIndex()
	listing, err := os.Open(stem + ".idx")
	if err != nil {
		return nil
	}
	defer listing.Close()
	if idxfile.NewDecoder(listing).Decode(index) != nil {
		return nil
	}
	file, err := os.Open(stem + ".pack")
	if err != nil {
		return nil
	}
	if p := newPack(dir, name, file, index); !p.isGone() {
		return p
	}
	_ = file.Close()
	return nil
}

// receivePack stores and indexes what send writes, which must be at most limit bytes.
func receivePack(ctx context.Context, dir, name string, limit int64, send func(io.Writer) error) (_ *pack, err error) {
	file, err := os.OpenFile(filepath.Join(dir, name+".pack"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_, _ = file.Close(), os.Remove(file.Name())
		}
	}()
	bounded := &boundedFile{File: file, ended: ctx.Err, limit: limit}
	buffer := bufio.NewWriter(bounded)
	if err := cmp.Or(send(buffer), buffer.Flush(), file.Sync()); err != nil {
		return nil, err
	}
	index, err := indexPack(bounded)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errIncomplete, err)
	}
	var listing bytes.Buffer
	if _, err := idxfile.NewEncoder(&listing).Encode(index); err != nil {
		return nil, err
	}
	p := newPack(dir, packName{name, bounded.size}, file, index)
	return p, statedir.Replace(p.stem+".idx", listing.Bytes())
}

func indexPack(file io.ReadSeeker) (*idxfile.MemoryIndex, error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	var index idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(file), &index)
	if err != nil {
		return nil, err
	}
	if checksum, err := parser.Parse(); err != nil || checksum.IsZero() {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return index.Index()
}

// boundedFile holds the writing and the indexing of a pack to a fetch's limits.
type boundedFile struct {
	File        io.ReadWriteSeeker
	ended       func() error
	size, limit int64
}

func (f *boundedFile) Seek(offset int64, whence int) (int64, error) {
	return f.File.Seek(offset, whence)
}

func (f *boundedFile) Read(p []byte) (int, error) {
	if err := f.ended(); err != nil {
		return 0, err
	}
	return f.File.Read(p)
}

func (f *boundedFile) Write(p []byte) (int, error) {
	if f.size += int64(len(p)); f.size > f.limit {
		return 0, fmt.Errorf("it is larger than %d bytes; fetch less of it with refspecs", f.limit)
	}
	if err := f.ended(); err != nil {
		return 0, err
	}
	return f.File.Write(p)
}

func (p *pack) isGone() bool {
	info, err := os.Stat(p.stem + ".pack")
	return err != nil || info.Size() != p.Size
}

// remove has the next fetch of any process make the copy afresh.
func (p *pack) remove() {
	_, _ = os.Remove(p.stem+".pack"), os.Remove(p.stem+".idx") // if they stay, so does the error
}

func (p *pack) has(hash plumbing.Hash) bool {
	found, _ := p.index.Contains(hash) // which changes nothing, and cannot fail
	return found
}

// read returns an object that the pack has, in memory.
func (p *pack) read(hash plumbing.Hash) (_ plumbing.EncodedObject, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer catch(&err)
	offset, err := p.index.FindOffset(hash)
	if err != nil {
		return nil, err
	}
	if size, err := p.objects.GetSizeByOffset(offset); err != nil {
		return nil, err
	} else if size > value.MaxText {
		return nil, &value.LimitError{Limit: "its size in bytes", Max: value.MaxText}
	}
	found, err := p.objects.Get(hash)
	if err == nil && found.Hash() != hash {
		err = errors.New("it has another hash")
	}
	return found, err
}
