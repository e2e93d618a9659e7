package config

import (
	"slices"

	"goproxy/value"
)

// LoginKeys returns a key of the `proxy:` map with its other spellings, in the order in which they count.
func LoginKeys(key string) []string {
	switch key {
	case "host":
		return []string{key, "hostname", "fqdn", "ip"}
	case "username":
		return []string{key, "user"}
	case "driver":
		return []string{key, "os"}
	}
	return []string{key}
}

// CompleteLogin returns a `proxy:` map, which may be nil, with each suggested key that it has in no spelling.
// It stays as it is if it is not for a switch, or would still lack a driver and was empty.
func CompleteLogin(login, suggested *value.Dict) *value.Dict {
	kind := login.Get("proxytype")
	if suggested.Len() == 0 || value.Truth(kind) && kind != "napalm" || login.Len() == 0 && !suggested.Has("driver") {
		return login
	}
	whole := login.Copy()
	for key, v := range suggested.All() {
		if !slices.ContainsFunc(LoginKeys(value.Str(key)), func(spelling string) bool { return login.Has(spelling) }) {
			whole.Set(key, v)
		}
	}
	return whole
}
