package git

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"goproxy/internal/salt/fields"
	"goproxy/internal/source/external"
	"goproxy/internal/suggest"
	"goproxy/value"
)

// role is gitfs or git_pillar, with the options that it takes.
type role struct {
	name string
	// anywhere may be set for all remotes, as in gitfs_base, or for one.
	anywhere, remoteOnly, globalOnly []string
}

// commonOptions are those that both roles take anywhere. Salt lacks the last three.
func commonOptions(own ...string) []string {
	return append(own, "base", "fallback", "root", "refspecs", "ssl_verify", "user", "password", "insecure_auth", "pubkey", "privkey", "passphrase",
		"ca_bundle", "known_hosts", "timeout")
}

// globals returns the keys that start with the role's name, without that.
func (r role) globals(ctx context.Context, h *external.Host) (options, error) {
	all := options{}
	// These say how Salt runs git, or are of no effect there either.
	idle := []string{"provider", "global_lock", "verify_config", "env_whitelist", "env_blacklist"}
	known := slices.Concat(r.anywhere, r.globalOnly, idle)
	for _, key := range h.Config.SourceKeys() {
		if name, ok := strings.CutPrefix(key, r.name+"_"); ok {
			if all[name] = h.Setting(ctx, key); !slices.Contains(known, name) {
				all[name].Failf("is not a known key%s", suggest.Question(key, value.Map(known, func(name string) string { return r.name + "_" + name })))
			}
		}
	}
	return all, all.err()
}

// remote reads an item of the list of remotes: a text, or a mapping from that to options.
func (r role) remote(item fields.Field) (id string, own options) {
	if _, hasOptions := item.Value.(*value.Dict); !hasOptions {
		return strings.TrimSpace(item.Text()), nil
	}
	members := item.Members()
	if len(members) != 1 {
		item.Failf("must be one remote, with its options in a list that is indented under it")
		return "", nil
	}
	return strings.TrimSpace(members[0].Name()), readOptions(members[0], slices.Concat(r.anywhere, r.remoteOnly))
}

// options are fields by name.
type options map[string]fields.Field

// pairs reads Salt's list of mappings with one key each, or one mapping.
func pairs(f fields.Field) (all []fields.Field) {
	if _, isMapping := f.Value.(*value.Dict); isMapping {
		return f.Members()
	}
	for _, item := range f.Items() {
		all = append(all, item.Members()...)
	}
	return all
}

func readOptions(f fields.Field, known []string) options {
	all := options{}
	for _, option := range pairs(f) {
		if all[option.Name()] = option; !slices.Contains(known, option.Name()) {
			option.Failf("is not a known option%s", suggest.Question(option.Name(), known))
		}
	}
	return all
}

// over returns the options, and those of defaults that they lack.
func (o options) over(defaults options) options {
	all := options{}
	for _, layer := range []options{defaults, o} {
		for name, f := range layer {
			if f.IsSet() {
				all[name] = f
			}
		}
	}
	return all
}

// err returns a fault that reading has found.
func (o options) err() error {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if err := o[name].Err(); err != nil {
			return err
		}
	}
	return nil
}

// scalar reads a text. As in Salt, a number such as a tag's is one too.
func scalar(f fields.Field) string {
	switch f.Value.(type) {
	case int, float64:
		return value.Str(f.Value)
	}
	return f.Text()
}

func (o options) text(name string) string { return scalar(o[name]) }

// texts reads a list, or a text with commas.
func (o options) texts(name string, fallback ...string) []string {
	f := o[name]
	if _, isList := f.Value.(*value.List); isList {
		return value.Map(f.Items(), scalar)
	}
	if text := scalar(f); text != "" {
		return value.Map(strings.Split(text, ","), strings.TrimSpace)
	}
	return fallback
}

// folder reads a root or a mountpoint. The top is "".
func (o options) folder(name string) string {
	folder := path.Clean(strings.Trim(strings.TrimPrefix(o.text(name), "salt://"), "/"))
	if folder == ".." || strings.HasPrefix(folder, "../") {
		o[name].Failf("must not lead upwards")
	}
	if folder == "." {
		return ""
	}
	return folder
}

func (o options) seconds(name string, fallback time.Duration) time.Duration {
	const year = 365 * 24 * 60 * 60
	if !o[name].IsSet() {
		return fallback
	}
	n := o[name].Int()
	if n < 1 {
		o[name].Failf("must be a number of seconds, 1 or more")
	}
	return time.Duration(min(n, year)) * time.Second
}
