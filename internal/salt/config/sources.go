package config

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/templates"
	"goproxy/value"
)

// IsSourceKey reports whether a key says where files, pillar or the inventory come from, beside the roots.
// Such a key counts in a master's file too.
func IsSourceKey(key string) bool {
	switch key {
	case "master_tops", "pillar_opts", "hgfs_remotes", "svnfs_remotes", "fileserver_ignoresymlinks", "fileserver_followsymlinks":
		return true
	}
	return readsSourceKey(key) || strings.HasPrefix(key, defaultsPrefix)
}

func readsSourceKey(key string) bool {
	switch key {
	case "ext_pillar", "ext_pillar_first", "exclude_ext_pillar", "fileserver_backend", "netbox", "roster_pillar":
		return true
	}
	return strings.HasPrefix(key, "gitfs_") || strings.HasPrefix(key, "git_pillar_")
}

// SourceSetting returns a key for which [IsSourceKey] holds, as written. Its sdb:// values are looked
// up only by whoever opens that source, since a minion of that master has no need of them.
func (c *Config) SourceSetting(key string) any { return c.sourceKeys.Get(key) }

// SourceKeys returns those of the keys that are set.
func (c *Config) SourceKeys() []string { return value.Strs(c.sourceKeys.Keys()) }

// takeSourceKeys returns the source keys of opts. It removes those of a master's file, which Salt hides from templates.
func (r *reader) takeSourceKeys(opts *value.Dict) *value.Dict {
	taken := &value.Dict{}
	for _, key := range slices.Clone(opts.Keys()) {
		if name := value.Str(key); IsSourceKey(name) {
			if taken.Set(key, opts.Get(key)); r.sources[name].role == masterRole {
				opts.Delete(key)
			}
		}
	}
	return taken
}

// IsFromMaster reports whether a master's file has set a key.
func (c *Config) IsFromMaster(key string) bool { return c.sources[key].role == masterRole }

// ExtPillar is one entry of ext_pillar.
type ExtPillar struct {
	// Kind is Salt's name for it, and Name is what [DoWithoutKey] lists, such as "ext_pillar:git:2".
	Kind, Name string
	// Written is the value under Kind, and Path leads to it. Both are nil if the entry is no mapping.
	Written  any
	Path     []any
	Position templates.Position
}

// ExtPillars returns the entries of ext_pillar in order, less those that exclude_ext_pillar names.
func (c *Config) ExtPillars() (all []ExtPillar) {
	const key = "ext_pillar"
	counts, excluded := map[string]int{}, value.Strs(value.ZeroOrMany(c.SourceSetting("exclude_ext_pillar")))
	for i, item := range value.ZeroOrMany(c.SourceSetting(key)) {
		kinds, isMapping := item.(*value.Dict)
		if !isMapping {
			// It may be a URL with a password.
			short, _, _ := strings.Cut(value.Str(item), ":")
			kinds = value.NewDict(short, nil)
		}
		for kind, written := range kinds.All() {
			e := ExtPillar{Kind: value.Str(kind), Name: key + ":" + value.Str(kind), Written: written, Position: c.PositionOf(key, i)}
			if slices.Contains(excluded, e.Kind) {
				continue
			}
			if counts[e.Kind]++; counts[e.Kind] > 1 {
				e.Name += fmt.Sprint(":", counts[e.Kind])
			}
			if isMapping {
				e.Path = []any{key, i, kind}
			}
			all = append(all, e)
		}
	}
	return all
}

// FileServers returns the back ends that fileserver_backend names, in order, each by its
// name with "fs": "rootsfs", "gitfs" and so on. One that needs remotes and has none is left out.
func (c *Config) FileServers() (names []string) {
	for _, backend := range value.ZeroOrMany(c.SourceSetting("fileserver_backend")) {
		if name := fileServerName(backend); !lacksRemotes(name, c.sourceKeys) {
			names = append(names, name)
		}
	}
	return value.Unique(names)
}

func fileServerName(backend any) string { return strings.TrimSuffix(value.Str(backend), "fs") + "fs" }

func lacksRemotes(server string, keys *value.Dict) bool {
	return (server == "gitfs" || server == "hgfs" || server == "svnfs") && !value.Truth(keys.Get(server+"_remotes"))
}

// itemPosition is [Config.PositionOf] within a list that several files have added to.
func (c *Config) itemPosition(path []any) (_ templates.Position, found bool) {
	items := value.ZeroOrMany(c.sourceKeys.Get(path[0]))
	i, isIndex := path[1].(int)
	if !isIndex || i >= len(items) {
		return templates.Position{}, false
	}
	for _, doc := range slices.Backward(c.documents) {
		own, _ := value.Items(doc.Get(path[0]))
		if j := slices.IndexFunc(own, func(v any) bool { return value.Equal(v, items[i]) }); j >= 0 && doc.role == c.sources[value.Str(path[0])].role {
			return doc.position(slices.Concat([]any{path[0], j}, path[2:])...), true
		}
	}
	return templates.Position{}, false
}

// MasterOpts returns the keys of the master's files as they are written, with those that goproxy otherwise ignores.
// Salt's external pillars go by them. The caller must not change their values.
func (c *Config) MasterOpts() *value.Dict {
	opts := &value.Dict{}
	for _, doc := range c.documents {
		if doc.role == masterRole {
			opts.Update(doc.Dict)
		}
	}
	return opts
}
