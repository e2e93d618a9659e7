package proxy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/tree"
	"goproxy/templates"
	"goproxy/value"
)

// rosterFile is a snapshot's salt-sproxy roster. It is rendered once, when a job first needs it.
type rosterFile struct {
	file tree.File // with no text if there is none

	mu       sync.Mutex
	rendered *roster
	err      error
}

// roster is a rendered roster. Nothing in it may be changed.
type roster struct {
	ids     []string
	entries map[string]rosterEntry
	secrets []string         // those that rendering it has met
	trace   *templates.Trace // knows the values that YAML changed in it and in the configuration
	foreign []config.Unread  // set if the file is another kind of roster, and so says nothing
}

// rosterEntry is what the roster says of one device. The zero value says nothing.
type rosterEntry struct {
	proxy, grains, pillar *value.Dict
}

func readRoster(cfg *config.Config) *rosterFile {
	file, err := cfg.ReadRoster()
	return &rosterFile{file: file, err: err}
}

// Roster returns the ids in salt-sproxy's roster, in its order.
func (rt *Runtime) Roster(ctx context.Context) ([]string, error) {
	snapshot := rt.Snapshot()
	r, err := rt.roster(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	// Without this, the next source of ids would pass for the whole fleet.
	cfg := snapshot.config
	unread := slices.DeleteFunc(slices.Concat(cfg.Unread, r.foreign), func(u config.Unread) bool {
		return u.Name != config.RosterInput || cfg.DoesWithout(u.Name) || u.MasterReads && cfg.HasMaster()
	})
	if err := cfg.Refuse(unread...); err != nil {
		return nil, err
	}
	return append([]string(nil), r.ids...), nil
}

func (rt *Runtime) roster(ctx context.Context, snapshot *Snapshot) (*roster, error) {
	f := snapshot.roster
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rendered != nil || f.err != nil {
		return f.rendered, f.err
	}
	r, call := &roster{entries: map[string]rosterEntry{}}, rt.surveyJob(snapshot)
	r.trace = call.traceConfig()
	call.masker.Added = func(secret string) { r.secrets = append(r.secrets, secret) }
	if err := r.render(ctx, call, f.file); err != nil {
		err = call.maskMessages(Result{Err: fmt.Errorf("the roster failed to render: %w", err)}).Err
		if ctx.Err() == nil { // one job's end must not fail the others
			f.err = err
		}
		return nil, err
	}
	f.rendered = r
	return r, nil
}

func (r *roster) render(ctx context.Context, call *Call, file tree.File) (err error) {
	defer recoverPanic(&err)
	if file.Text == "" {
		return nil
	}
	if u, isAnsible := config.AnsibleRoster(file); isAnsible {
		r.foreign = []config.Unread{u}
		return nil
	}
	renderer, rendered := call.Renderer(), call.masker.Record()
	renderer.Confidential = true
	doc, err := renderer.Pipe(ctx, file, "", nil)
	rendered(doc.Value)
	if err != nil {
		return err
	}
	mapping := func(v any, path ...any) *value.Dict {
		d, ok := v.(*value.Dict)
		if !ok && v != nil && err == nil {
			err = doc.Errorf(path, "a mapping must stand here, not %s", data.Describe(v))
		}
		return d
	}
	for key, v := range mapping(doc.Value).All() {
		id, isText := key.(string)
		if !isText {
			return doc.Errorf([]any{key}, "this id reads as %s; put it in quotes", data.Describe(key))
		}
		settings := mapping(v, id).Copy()
		grains, _ := settings.Delete("grains")
		pillar, _ := settings.Delete("pillar")
		settings.Delete("name")
		r.ids = append(r.ids, id)
		r.entries[id] = rosterEntry{proxy: settings, grains: mapping(grains, id, "grains"), pillar: mapping(pillar, id, "pillar")}
	}
	return err
}

// loadRoster gives the job its device's entry in the roster.
func (c *Call) loadRoster(ctx context.Context) error {
	r, err := c.device.rt.roster(ctx, c.snapshot)
	if err != nil {
		return err
	}
	c.inputs.roster, c.trace = r.foreign, templates.NewTrace(r.trace)
	entry, listed := r.entries[c.device.id]
	if c.entry = entry; listed {
		for _, secret := range r.secrets {
			c.AddSecret(secret)
		}
	}
	return nil
}

// overPillar merges the entry into a compiled pillar.
func (e rosterEntry) overPillar(pillar *value.Dict) {
	if e.pillar.Len() > 0 {
		data.Update(pillar, e.pillar.Clone(), false)
	}
	if e.proxy.Len() > 0 {
		pillar.Set("proxy", e.overLogin(pillar.Get("proxy")))
	}
}

// overLogin returns a `proxy:` map with the entry's keys merged over it.
func (e rosterEntry) overLogin(proxy any) any {
	settings, ok := proxy.(*value.Dict)
	if e.proxy.Len() == 0 || !ok && proxy != nil {
		return proxy
	}
	return data.Merge(settings.Clone(), e.proxy, data.Merging{})
}
