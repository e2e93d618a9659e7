package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"

	"goproxy/internal/source/external"
	"goproxy/value"
)

// Limits on a fetch.
const (
	// DefaultInterval is the time between a daemon's fetches.
	DefaultInterval = time.Minute
	// DefaultTimeout bounds a whole fetch, and ContactTimeout its part up to the list of refs.
	DefaultTimeout = 5 * time.Minute
	ContactTimeout = 30 * time.Second
	// MaxRefsSize is the size of the longest list of refs, and MaxFetchSize that of all else, in bytes.
	MaxRefsSize  = 64 << 20
	MaxFetchSize = 2 << 30
)

// repository is one URL, for all the remotes that reach it in the same way.
type repository struct {
	address
	label  string // starts the paths of its files in messages
	server server
	store  store
	feed   *external.Feed

	refspecs          []gitconfig.RefSpec
	interval, timeout time.Duration
	// checks return the commit that a remote serves by default, or why it cannot.
	checks []func(version) (commit string, _ error)

	mu     sync.Mutex
	loaded bool
	copy   *localCopy // nil if there is none
	err    error      // of the last fetch
}

// version is a repository at one moment: a copy, or else why there is none.
type version struct {
	copy *localCopy
	err  error
}

type labelsKey struct{}

func shareRepository(h *external.Host, a address, l login) *repository {
	type key struct {
		scheme, host, path string
		login
	}
	k := key{a.scheme, a.host, a.path, l}
	k.waitsToBeAsked = false
	r, _ := external.Shared(h, k, func() (*repository, error) {
		// The user counts, since a path over SSH may start at its home.
		place := []string{a.scheme, a.host, a.path}
		if a.scheme == "ssh" {
			place = append(place, l.user)
		}
		name := fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", place)))
		r := &repository{
			address: a, label: a.name(), server: newServer(a, l, h.Getenv),
			store: store{dir: filepath.Join(h.Config.StateDir, "git", name), url: a.shown, maxFetch: MaxFetchSize},
		}
		labels, _ := external.Shared(h, labelsKey{}, func() (map[string]int, error) { return map[string]int{}, nil })
		if labels[r.label]++; labels[r.label] > 1 {
			r.label += fmt.Sprintf("(%d)", labels[r.label])
		}
		return r, nil
	})
	return r
}

// use adds a remote's needs to those of the others.
func (r *repository) use(refspecs []gitconfig.RefSpec, interval, timeout time.Duration) {
	r.refspecs, r.timeout = value.Unique(append(r.refspecs, refspecs...)), max(r.timeout, timeout)
	if r.interval == 0 || interval < r.interval {
		r.interval = interval
	}
}

// watch has the repository fetched for a remote whose settings are sound.
func (r *repository) watch(h *external.Host, check func(version) (string, error)) {
	if r.feed == nil {
		r.feed = h.AddFeed("git "+r.shown, external.Polling{AtStart: true, Update: r.update})
	}
	r.feed.Interval, r.checks = r.interval, append(r.checks, check)
}

// current returns the repository as it is, and why that may be out of date.
func (r *repository) current() (_ version, stale error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.loaded {
		r.loaded = true
		if r.copy = r.store.load(nil); r.copy == nil {
			r.err = fmt.Errorf("the git repository %s has not been fetched, and %w", r.shown, external.ErrNoCopy)
		}
	}
	if r.copy == nil {
		return version{err: r.err}, r.err
	}
	return version{copy: r.copy}, r.err
}

// update is the feed's.
func (r *repository) update(ctx context.Context) (revision string, _ error) {
	known, _ := r.current()
	fetched, err := r.fetch(ctx, known.copy)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return "", err
	case known.copy == nil:
		err = fmt.Errorf("the git repository %s cannot be fetched, and %w: %s", r.shown, external.ErrNoCopy, err.Error())
	default: // what it wraps must not pass for a file that is not there
		fetched, err = known.copy, fmt.Errorf("the git repository %s cannot be fetched: %s", r.shown, err.Error())
	}
	r.mu.Lock()
	r.copy, r.err = fetched, err
	r.mu.Unlock()
	if err != nil {
		return "", err
	}
	for _, check := range r.checks {
		commit, fault := check(version{copy: fetched})
		revision, err = cmp.Or(revision, commit), cmp.Or(err, fault)
	}
	return revision, err
}

// fetch returns a copy that has the server's refs. That is known itself if nothing has changed.
func (r *repository) fetch(ctx context.Context, known *localCopy) (_ *localCopy, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("it took longer than its timeout of %v", r.timeout))
	defer cancel()
	defer catch(&err)
	have := r.store.load(known)
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if have != nil && maps.Equal(have.refs, s.refs) {
		return have, nil
	}
	unlock, err := r.store.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if now := r.store.load(have); now != have { // another process has fetched, perhaps what is newer than these refs
		return r.fetchAgain(ctx, now)
	}
	next, err := r.store.add(ctx, have, s)
	if errors.Is(err, errIncomplete) && have != nil { // some servers send only differences, whatever they are asked
		return r.fetchAgain(ctx, nil)
	}
	return next, whyEnded(ctx, err)
}

// fetchAgain needs the store's lock.
func (r *repository) fetchAgain(ctx context.Context, have *localCopy) (*localCopy, error) {
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if have != nil && maps.Equal(have.refs, s.refs) {
		return have, nil
	}
	next, err := r.store.add(ctx, have, s)
	return next, whyEnded(ctx, err)
}

// connect returns a session with only the refs that the refspecs ask for.
func (r *repository) connect(ctx context.Context) (session, error) {
	s, err := r.server.connect(ctx, uploadPack)
	if err != nil {
		return session{}, err
	}
	maps.DeleteFunc(s.refs, func(name plumbing.ReferenceName, _ plumbing.Hash) bool {
		return !slices.ContainsFunc(r.refspecs, func(spec gitconfig.RefSpec) bool { return spec.Match(name) })
	})
	return s, nil
}

// catch makes an error of a panic in go-git, which damaged data can cause.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("its data cannot be decoded: %v", cause)
	}
}

// whyEnded replaces the error of a connection that was closed because time ran out.
func whyEnded(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}
