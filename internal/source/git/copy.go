package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"goproxy/value"
)

// localCopy is a repository's refs after one fetch, and all that they lead to. It never changes, and is safe for concurrent use.
type localCopy struct {
	manifest []byte
	refs     refs
	packs    []*pack

	folders sync.Map // of map[string]object.TreeEntry, by hash; branches share most of them
}

// has may be called on nil.
func (c *localCopy) has(hash plumbing.Hash) bool {
	return c != nil && slices.ContainsFunc(c.packs, func(p *pack) bool { return p.has(hash) })
}

func (c *localCopy) holdings() holdings {
	if c == nil {
		return holdings{has: c.has}
	}
	return holdings{slices.Collect(maps.Values(c.refs)), c.has}
}

// read returns an object that a ref leads to.
func (c *localCopy) read(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	var found plumbing.EncodedObject
	err := plumbing.ErrObjectNotFound
	i := slices.IndexFunc(c.packs, func(p *pack) bool { return p.has(hash) })
	if i >= 0 {
		found, err = c.packs[i].read(hash)
	}
	if _, isLarge := errors.AsType[*value.LimitError](err); err == nil || isLarge {
		return found, err
	}
	c.packs[max(i, 0)].remove()
	return nil, fmt.Errorf("the copy of its repository is damaged, and the next fetch makes a new one: object %s: %w", hash, err)
}

func (c *localCopy) blob(hash plumbing.Hash) ([]byte, error) {
	found, err := c.read(hash)
	if err != nil {
		return nil, err
	}
	content, err := found.Reader()
	if err != nil {
		return nil, err
	}
	raw := make([]byte, found.Size())
	_, err = io.ReadFull(content, raw)
	return raw, err
}

// folder returns the entries of a tree by name.
func (c *localCopy) folder(hash plumbing.Hash) (map[string]object.TreeEntry, error) {
	if known, ok := c.folders.Load(hash); ok {
		return known.(map[string]object.TreeEntry), nil
	}
	var tree object.Tree
	found, err := c.read(hash)
	if err == nil {
		err = tree.Decode(found)
	}
	if err != nil {
		return nil, err
	}
	entries := make(map[string]object.TreeEntry, len(tree.Entries))
	for _, entry := range tree.Entries {
		if entry.Name != "." && entry.Name != ".." && !strings.Contains(entry.Name, "/") { // git would not check those out
			entries[entry.Name] = entry
		}
	}
	c.folders.Store(hash, entries)
	return entries, nil
}

// commit returns the one that a ref points at, through any tags. It is nil for a tag of something else.
func (c *localCopy) commit(hash plumbing.Hash) (*object.Commit, error) {
	for {
		found, err := c.read(hash)
		switch {
		case err != nil:
			return nil, err
		case found.Type() == plumbing.CommitObject:
			var commit object.Commit
			return &commit, commit.Decode(found)
		case found.Type() != plumbing.TagObject:
			return nil, nil
		}
		var tag object.Tag
		if err := tag.Decode(found); err != nil {
			return nil, err
		}
		hash = tag.Target
	}
}

// expand returns the one commit whose hash starts with a text, or zero.
func (c *localCopy) expand(prefix string) (only plumbing.Hash) {
	const shortest, size = 4, len(plumbing.ZeroHash)
	if prefix = strings.ToLower(prefix); len(prefix) < shortest || strings.Trim(prefix, "0123456789abcdef") != "" {
		return plumbing.ZeroHash
	}
	start, _ := hex.DecodeString(prefix[:shortest])
	for _, p := range c.packs {
		bucket := p.index.FanoutMapping[start[0]]
		if bucket < 0 {
			continue
		}
		for raw := range slices.Chunk(p.index.Names[bucket], size) {
			hash := plumbing.Hash(raw)
			if hash[1] != start[1] || hash == only || !strings.HasPrefix(hash.String(), prefix) {
				continue
			}
			if commit, err := c.commit(hash); commit == nil && err == nil { // whoever reads a damaged one is told
				continue
			}
			if !only.IsZero() {
				return plumbing.ZeroHash
			}
			only = hash
		}
	}
	return only
}
