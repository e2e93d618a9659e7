package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/gofrs/flock"

	"goproxy/internal/statedir"
	"goproxy/value"
)

const (
	formatVersion = 1
	manifestName  = "manifest.json"
	lockName      = "lock"

	// MaxPacks is how many a copy may have. It is made afresh then, or once it has grown by its first size and maxGrowth bytes.
	// That drops what force pushes have left behind.
	MaxPacks  = 64
	maxGrowth = 16 << 20
)

// errIncomplete marks a pack that does not hold all that was asked for.
var errIncomplete = errors.New("what the server sent is damaged or incomplete")

// store is the folder with a repository's copy: packs that never change, and a manifest that is replaced
// whole. So only a writer needs the lock. A reader keeps its packs open, and outlasts their removal.
type store struct {
	dir, url string
	maxFetch int64
}

type manifest struct {
	Version int               `json:"version"`
	URL     string            `json:"url"` // for people
	Refs    map[string]string `json:"refs"`
	Packs   []packName        `json:"packs"`
}

type packName struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// load returns the copy on disk, or nil if there is none that is sound. If that is known, which may be nil, it returns known itself.
func (s store) load(known *localCopy) *localCopy {
	var tried []byte
	for {
		raw, err := os.ReadFile(filepath.Join(s.dir, manifestName))
		if err != nil || bytes.Equal(raw, tried) {
			return nil
		}
		if known != nil && bytes.Equal(raw, known.manifest) && !slices.ContainsFunc(known.packs, (*pack).isGone) {
			return known
		}
		if loaded := s.open(raw, known); loaded != nil {
			return loaded
		}
		tried = raw // a writer may just have replaced it, and removed its packs
	}
}

func (s store) open(raw []byte, known *localCopy) *localCopy {
	var m manifest
	if json.Unmarshal(raw, &m) != nil || m.Version != formatVersion {
		return nil
	}
	c := &localCopy{manifest: raw, refs: make(refs, len(m.Refs))}
	for _, name := range m.Packs {
		p := known.packNamed(name)
		if p == nil || p.isGone() {
			if p = openPack(s.dir, name); p == nil {
				return nil
			}
		}
		c.packs = append(c.packs, p)
	}
	for name, text := range m.Refs {
		hash := plumbing.NewHash(text)
		if c.refs[plumbing.ReferenceName(name)] = hash; !c.has(hash) {
			return nil
		}
	}
	return c
}

func (s store) lock(ctx context.Context) (unlock func(), _ error) {
	const retry = 20 * time.Millisecond
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("its copy belongs in the state folder: %w", err)
	}
	lock := flock.New(filepath.Join(s.dir, lockName))
	if _, err := lock.TryLockContext(ctx, retry); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", lock.Path(), whyEnded(ctx, err))
	}
	return func() { _ = lock.Close() }, nil
}

// add returns a copy with the session's refs, and puts that on disk. It needs the lock. have may be nil.
func (s store) add(ctx context.Context, have *localCopy, from session) (*localCopy, error) {
	next := &localCopy{refs: from.refs}
	if have.isOvergrown() {
		have = nil
	}
	if have != nil {
		next.packs = slices.Clone(have.packs)
	}
	if wants := next.lacking(); len(wants) > 0 {
		p, err := receivePack(ctx, s.dir, rand.Text(), s.maxFetch, func(w io.Writer) error { return from.pack(w, wants, have.holdings()) })
		if err != nil {
			return nil, err
		}
		if next.packs = append(next.packs, p); len(next.lacking()) > 0 {
			p.remove()
			return nil, errIncomplete
		}
	}
	m := manifest{Version: formatVersion, URL: s.url, Refs: map[string]string{}, Packs: value.Map(next.packs, func(p *pack) packName { return p.packName })}
	for name, hash := range next.refs {
		m.Refs[name.String()] = hash.String()
	}
	next.manifest, _ = json.Marshal(m) // of texts and numbers
	if err := statedir.Replace(filepath.Join(s.dir, manifestName), next.manifest); err != nil {
		return nil, err
	}
	s.sweep(m)
	return next, nil
}

// sweep removes the packs of earlier copies, and of fetches that were killed.
func (s store) sweep(m manifest) {
	files, _ := os.ReadDir(s.dir)
	for _, file := range files {
		isListed := slices.ContainsFunc(m.Packs, func(p packName) bool { return strings.HasPrefix(file.Name(), p.Name+".") })
		if !isListed && file.Name() != manifestName && file.Name() != lockName {
			_ = os.Remove(filepath.Join(s.dir, file.Name())) // the next fetch tries again
		}
	}
}

func (c *localCopy) packNamed(name packName) *pack {
	if c != nil {
		if i := slices.IndexFunc(c.packs, func(p *pack) bool { return p.packName == name }); i >= 0 {
			return c.packs[i]
		}
	}
	return nil
}

func (c *localCopy) isOvergrown() bool {
	if c == nil || len(c.packs) == 0 {
		return false
	}
	var added int64
	for _, p := range c.packs[1:] {
		added += p.Size
	}
	return len(c.packs) >= MaxPacks || added > c.packs[0].Size+maxGrowth
}

// lacking returns what the refs point at and the packs do not hold.
func (c *localCopy) lacking() []plumbing.Hash {
	return slices.DeleteFunc(value.Unique(slices.Collect(maps.Values(c.refs))), c.has)
}
