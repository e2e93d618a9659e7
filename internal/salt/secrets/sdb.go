package secrets

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goproxy/value"
)

// Scheme starts every URI.
const Scheme = "sdb://"

// MaxDepth is how many look-ups may wait, one upon another, for their settings.
const MaxDepth = 8

var (
	errNoProfile = errors.New("there is no profile")
	errCircular  = fmt.Errorf("its settings depend on themselves, or on a chain of more than %d look-ups", MaxDepth)
)

// LookupError reports a URI that gave no value.
type LookupError struct {
	URI string
	Err error
}

func (e *LookupError) Error() string { return e.URI + ": " + e.Err.Error() }
func (e *LookupError) Unwrap() error { return e.Err }

// profile is the settings of one source of secrets.
type profile struct {
	*value.Dict
	inPillar bool
}

// Get returns the value of sdb://PROFILE/KEY, which is the caller's to change.
// As in Salt, the configuration's profile wins over pillar's.
func (a Access) Get(ctx context.Context, uri string) (_ any, err error) {
	defer value.Recover(&err)
	if a.depth++; a.depth > MaxDepth {
		return nil, errCircular
	}
	found, err := a.lookUp(ctx, uri)
	switch {
	case err != nil && a.store.placeholders && ctx.Err() == nil && !errors.Is(err, errNoProfile):
		found, err = placeholderFor(uri), nil
	case errors.Is(err, errCircular):
		err = errCircular // without each turn of the circle
	case err == nil && found == nil:
		err = errors.New("its value is null")
	}
	if err != nil {
		return nil, &LookupError{URI: uri, Err: err}
	}
	a.addSecrets(found)
	return value.Clone(found), nil
}

// Resolve returns a copy of v in which each text that is a URI has given way to
// its value. path is where v stands, for a [*PathError].
func (a Access) Resolve(ctx context.Context, v any, path ...any) (any, error) {
	return replaceScalars(value.Clone(v), path, func(scalar any) (any, error) {
		if uri, ok := scalar.(string); ok && strings.HasPrefix(uri, Scheme) {
			return a.Get(ctx, uri)
		}
		return scalar, nil
	})
}

// lookUp is the table of drivers. What it returns may be shared.
func (a Access) lookUp(ctx context.Context, uri string) (any, error) {
	rest, isURI := strings.CutPrefix(uri, Scheme)
	name, key, _ := strings.Cut(rest, "/")
	if !isURI || name == "" || key == "" {
		return nil, errors.New("a URI is written sdb://PROFILE/KEY")
	}
	p, err := a.profile(ctx, name)
	if err != nil {
		return nil, err
	}
	switch driver := value.Text(p.Get("driver")); driver {
	case "env":
		return a.fromEnv(ctx, key)
	case "yaml":
		return a.fromYAML(ctx, p, key)
	case "file":
		return a.fromFile(ctx, p, key)
	case "vault":
		if a.store.placeholders {
			return placeholderFor(uri), nil
		}
		return a.fromVault(ctx, key)
	default:
		return nil, fmt.Errorf("there is no sdb driver %q: goproxy has env, yaml, file and vault", driver)
	}
}

func (a Access) profile(ctx context.Context, name string) (profile, error) {
	written, _ := a.store.Written(name).(*value.Dict)
	p := profile{Dict: written}
	if !p.Has("driver") {
		p = profile{Dict: child(a.pillar, name), inPillar: true}
	}
	if !p.Has("driver") {
		if a.pillar == nil {
			return p, fmt.Errorf("%w %q, with a driver, in the configuration", errNoProfile, name)
		}
		return p, fmt.Errorf("%w %q, with a driver, in the configuration or in pillar", errNoProfile, name)
	}
	if !p.inPillar {
		a.pillar = nil // no device's pillar has a say in what all devices share
	}
	resolved, err := a.Resolve(ctx, p.Dict, name)
	p.Dict, _ = resolved.(*value.Dict)
	return p, err
}
