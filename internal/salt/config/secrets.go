package config

import (
	"errors"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/value"
)

// Resolver returns the value of one top-level key of settings, with the sdb://
// URIs in it looked up. It may keep settings, but must not change them.
type Resolver func(dir string, settings *value.Dict, key any) (any, error)

// resolve returns new settings, in which resolver has looked up the URIs.
func (r *reader) resolve(settings *value.Dict, resolver Resolver) (*value.Dict, error) {
	if resolver == nil {
		return settings, nil
	}
	resolved := &value.Dict{}
	for _, key := range settings.Keys() {
		v, err := resolver(r.dir, settings, key)
		if err != nil {
			return nil, &Error{r.positions[value.Str(key)], err}
		}
		// Only now can the type of a key that is a URI be checked.
		if _, err := r.decode(document{Dict: value.NewDict(key, v)}); err != nil {
			return nil, &Error{r.positions[value.Str(key)], errors.Unwrap(err)}
		}
		resolved.Set(key, v)
	}
	return resolved, nil
}

// withoutURIs leaves out the keys whose whole value is still to be looked up.
func withoutURIs(settings *value.Dict) *value.Dict {
	known := &value.Dict{}
	for key, v := range settings.All() {
		if text, _ := v.(string); !strings.HasPrefix(text, "sdb://") {
			known.Set(key, v)
		}
	}
	return known
}

// isSecretSetting reports whether a key says where secrets come from. A master's
// counts too, since in Salt it is the master that renders pillar.
func isSecretSetting(key string, v any) bool {
	switch key {
	case "gpg_keydir", "gpg_key_file", "gpg_passphrase", "vault",
		"decrypt_pillar", "decrypt_pillar_delimiter", "decrypt_pillar_default":
		return true
	}
	profile, _ := v.(*value.Dict)
	switch profile.Get("driver") {
	case "env", "yaml", "file", "vault":
		return true
	}
	return false
}

// defersToMaster reports whether a proxy's key only says to ask the master for Vault's address.
func defersToMaster(key, v any) bool {
	settings, _ := v.(*value.Dict)
	server, _ := settings.Get("server").(*value.Dict)
	return key == "vault" && !settings.Has("url") && !server.Has("url") && !settings.Has("auth") && !settings.Has("driver")
}

// decryptPillar reads a list of paths, each of which may name its renderer.
func (d *decoder) decryptPillar() (paths [][]string) {
	const key = "decrypt_pillar"
	delimiter, fallback := d.text(key+"_delimiter", data.Delimiter), d.text(key+"_default", "gpg")
	for i, entry := range d.items(key) {
		renderers, ok := entry.(*value.Dict)
		if !ok {
			renderers = value.NewDict(d.scalar(entry, key, i), nil)
		}
		for path, renderer := range renderers.All() {
			if renderer == nil {
				renderer = fallback
			}
			if renderer != "gpg" {
				d.failf([]any{key, i}, "%s: goproxy decrypts with gpg only, not with %s", key, value.Repr(renderer))
			}
			paths = append(paths, strings.Split(value.Str(path), delimiter))
		}
	}
	return paths
}
