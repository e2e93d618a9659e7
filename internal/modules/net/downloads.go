package net

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"goproxy/internal/modules/http"
	saltconfig "goproxy/internal/salt/config"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// maxKept is how many bytes of downloads a module keeps.
const maxKept = 64 << 20

// downloads keeps the files whose hashes were checked, so that a fleet fetches each
// once. It is safe for concurrent use.
type downloads struct {
	flights singleflight.Group

	mu   sync.Mutex
	kept map[string][]byte
	size int
}

// get returns the content of a URL, which the caller must not change.
func (d *downloads) get(ctx context.Context, cfg *saltconfig.Config, url string, want checksum) ([]byte, error) {
	if want == "" {
		return http.Download(ctx, cfg, url) // nothing would tell that a copy is stale
	}
	// With the URL in the key, a new URL with the old hash fails, as it would in a new process.
	key := string(want) + " " + url
	flight := d.flights.DoChan(key, func() (any, error) {
		if content, ok := d.recall(key); ok {
			return content, nil
		}
		// Other jobs may be waiting for it, so it outlives this one, within its own time limit.
		content, err := http.Download(context.WithoutCancel(ctx), cfg, url)
		if err == nil {
			err = want.verify(content)
		}
		if err != nil {
			return nil, err
		}
		d.keep(key, content)
		return content, nil
	})
	select {
	case result := <-flight:
		content, _ := result.Val.([]byte)
		return content, result.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (d *downloads) recall(key string) ([]byte, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	content, ok := d.kept[key]
	return content, ok
}

// keep starts afresh when it is full.
func (d *downloads) keep(key string, content []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	size := len(key) + cap(content)
	if d.kept == nil || d.size+size > maxKept {
		d.kept, d.size = map[string][]byte{}, 0
	}
	if size <= maxKept {
		d.kept[key], d.size = content, d.size+size
	}
}

type downloadsKey struct{}

// sharingDownloads gives all the calls of a module's entries one [downloads].
func sharingDownloads(module proxy.Module) proxy.Module {
	shared := &downloads{}
	for i, function := range module.Functions {
		module.Functions[i].Run = func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
			return function.Run(context.WithValue(ctx, downloadsKey{}, shared), call, args)
		}
	}
	for i, function := range module.States {
		module.States[i].Run = func(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
			return function.Run(context.WithValue(ctx, downloadsKey{}, shared), call, st)
		}
	}
	return module
}

// downloadsOf returns the downloads of the module that is being called, or else new ones.
func downloadsOf(ctx context.Context) *downloads {
	if shared, ok := ctx.Value(downloadsKey{}).(*downloads); ok {
		return shared
	}
	return &downloads{}
}
