package secrets

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"goproxy/value"
)

// fromVault reads PATH/KEY or PATH?KEY from a key-value engine. In version 2,
// PATH/KEY may also name a whole secret.
func (a Access) fromVault(ctx context.Context, query string) (any, error) {
	query = strings.Trim(query, "/")
	path, key, found := strings.Cut(query, "?")
	if slash := strings.LastIndex(query, "/"); !found && slash > 0 {
		path, key = query[:slash], query[slash+1:]
	}
	path = strings.TrimRight(path, "/")
	if key == "" || slices.ContainsFunc(strings.Split(path+"/"+key, "/"), func(step string) bool { return step == "" || step == "." || step == ".." }) {
		return nil, errors.New("a Vault key is written MOUNT/PATH/KEY or MOUNT/PATH?KEY")
	}
	v, err := a.vault(ctx)
	if err != nil {
		return nil, err
	}
	secret, err := a.readVault(ctx, v, path)
	if secret.Has(key) {
		return secret.Get(key), nil
	}
	if err == nil && secret.versioned {
		whole, err := a.readVault(ctx, v, path+"/"+key)
		switch {
		case whole.Has(key):
			return whole.Get(key), nil
		case whole.Dict != nil:
			return whole.Dict, nil
		case err != nil && !hasStatus(err, http.StatusForbidden):
			return nil, err
		}
	}
	switch {
	case err != nil:
		return nil, err
	case secret.Dict == nil:
		return nil, fmt.Errorf("there is no secret %q in Vault", path)
	}
	return nil, fmt.Errorf("the secret %q in Vault has no key %q", path, key)
}

// ErrNoSecret marks a path at which a key-value engine has nothing.
var ErrNoSecret = errors.New("there is no secret")

// VaultSecret returns all of the secret at a path, which the caller must not change. It hands out none of it: see [Access.Take].
func (a Access) VaultSecret(ctx context.Context, path string) (*value.Dict, error) {
	v, err := a.vault(ctx)
	if err != nil {
		return nil, err
	}
	secret, err := a.readVault(ctx, v, path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the secret %q: %w", path, err)
	case secret.noEngine:
		return nil, fmt.Errorf("there is no secrets engine for %q in Vault", path)
	case secret.Dict == nil:
		return nil, fmt.Errorf("%w %q in Vault", ErrNoSecret, path)
	}
	return secret.Dict, nil
}

// Take returns a copy of a secret for the job, which masks each of its values.
func (a Access) Take(secret *value.Dict) *value.Dict {
	a.addSecrets(secret)
	return secret.Clone()
}

// readVault remembers whole secrets, so that a user name and its password are of one version.
func (a Access) readVault(ctx context.Context, v *vault, path string) (kvSecret, error) {
	fetched, err := a.store.fetched.Get(ctx, "vault "+path, func() (any, error) { return v.read(ctx, path) })
	secret, _ := fetched.(kvSecret)
	return secret, err
}

// kvSecret is what a key-value engine holds at one path.
type kvSecret struct {
	*value.Dict      // nil if there is nothing
	versioned   bool // the engine is of version 2
	noEngine    bool
}

// mount is a secrets engine.
type mount struct {
	path      string // ends in a slash
	versioned bool
}

func (v *vault) read(ctx context.Context, path string) (kvSecret, error) {
	engine, err := v.mountOf(ctx, path)
	if err != nil {
		return kvSecret{}, err
	}
	if engine.versioned {
		// As in Salt, the path may have the API's data/ in it already.
		within := strings.TrimPrefix(strings.TrimPrefix(path+"/", engine.path), "data/")
		if path = strings.TrimSuffix(engine.path+"data/"+within, "/"); within == "" {
			return kvSecret{versioned: true}, nil
		}
	}
	reply, err := v.get(ctx, path)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound {
		return kvSecret{versioned: engine.versioned, noEngine: refusal.reason != ""}, nil // an engine gives no reason
	}
	if err == nil { // only now, since a token may have just one use
		v.keepAlive(ctx)
	}
	secret := child(reply, "data")
	if engine.versioned {
		secret = child(secret, "data")
	}
	return kvSecret{Dict: secret, versioned: engine.versioned}, err
}

// mountOf finds the engine that holds path. One that Vault does not describe is taken for version 1.
func (v *vault) mountOf(ctx context.Context, path string) (mount, error) {
	for prefix := path + "/"; prefix != ""; prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], "/")+1] {
		if known, ok := v.mounts.Load(prefix); ok {
			return known.(mount), nil
		}
	}
	reply, err := v.get(ctx, "sys/internal/ui/mounts/"+path)
	if hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusForbidden) {
		return mount{}, nil
	}
	if err != nil {
		return mount{}, err
	}
	described := child(reply, "data")
	engine := mount{path: value.Text(described.Get("path")), versioned: value.Text(child(described, "options").Get("version")) == "2"}
	// A path may start with a namespace, which Vault leaves out of the engine's.
	if at := strings.Index("/"+path+"/", "/"+engine.path); at > 0 {
		engine.path = path[:at] + engine.path
	}
	v.mounts.Store(engine.path, engine)
	return engine, nil
}

// child returns the mapping under a key, or nil.
func child(parent *value.Dict, key string) *value.Dict {
	dict, _ := parent.Get(key).(*value.Dict)
	return dict
}
