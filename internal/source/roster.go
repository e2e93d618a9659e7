package source

import (
	"context"
	"fmt"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/templates"
	"goproxy/value"
)

// rosterFile is a snapshot's salt-sproxy roster. It is rendered once, when a job first needs it.
type rosterFile struct {
	file tree.File // with no text if there is none

	mu       sync.Mutex
	rendered *Roster
	err      error
}

// Roster is a rendered salt-sproxy roster. Nothing in it may be changed.
type Roster struct {
	Entries map[string]RosterEntry
	// Secrets are those that rendering it has met.
	Secrets []string
	// Trace knows the values that YAML changed in it and in the configuration.
	Trace *templates.Trace
	// Unread is set if the file is another kind of roster, and so says nothing.
	Unread []config.Unread

	ids []string // in the file's order
}

// RosterEntry is what the roster says of one device. The zero value says nothing.
type RosterEntry external.Entry

// RosterEntry returns what the roster says of a device. Of the query it reads ID, LoginOnly, Stale and Urgent.
func (s *Snapshot) RosterEntry(ctx context.Context, r *Roster, q PillarQuery) (_ RosterEntry, listed bool, _ error) {
	if s.views.roster == nil {
		entry, listed := r.Entries[q.ID]
		return entry, listed, nil
	}
	if q.ID == "" {
		return RosterEntry{}, false, nil
	}
	entry, listed, err := s.views.roster.Entry(ctx, s.externalQuery(q))
	if err != nil && q.Urgent && ctx.Err() == nil {
		q.Stale(err)
		return RosterEntry{}, false, nil
	}
	return RosterEntry(entry), listed, err
}

func readRoster(cfg *config.Config) *rosterFile {
	file, err := cfg.ReadRoster()
	return &rosterFile{file: file, err: err}
}

// Roster returns the roster, which is empty if there is no such file.
func (s *Snapshot) Roster(ctx context.Context, e Evaluator) (*Roster, error) {
	f := s.roster
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rendered != nil || f.err != nil {
		return f.rendered, f.err
	}
	r := &Roster{Entries: map[string]RosterEntry{}, Trace: templates.NewTrace(nil)}
	for _, m := range s.config.Misreads {
		r.Trace.Add(m.Misread, m.Where)
	}
	if u, isAnsible := config.AnsibleRoster(f.file); isAnsible {
		r.Unread = []config.Unread{u}
	} else if f.file.Text != "" {
		if err := e.Render(ctx, s, r.Trace, func(renderer *render.Renderer) error { return r.render(ctx, renderer, f.file) }); err != nil {
			if err = fmt.Errorf("the roster failed to render: %w", err); ctx.Err() == nil { // one job's end must not fail the others
				f.err = err
			}
			return nil, err
		}
	}
	f.rendered = r
	return r, nil
}

func (r *Roster) render(ctx context.Context, renderer *render.Renderer, file tree.File) error {
	renderer.Confidential, renderer.Masker.Added = true, func(secret string) { r.Secrets = append(r.Secrets, secret) }
	rendered := renderer.Masker.Record()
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
		r.Entries[id] = RosterEntry{Proxy: settings, Grains: mapping(grains, id, "grains"), Pillar: mapping(pillar, id, "pillar")}
	}
	return err
}

// Equal reports whether two entries say the same.
func (e RosterEntry) Equal(other RosterEntry) bool {
	return value.Equal(e.Proxy, other.Proxy) && value.Equal(e.Grains, other.Grains) && value.Equal(e.Pillar, other.Pillar) &&
		value.Equal(e.Login, other.Login)
}

// overPillar merges the entry into a compiled pillar.
func (e RosterEntry) overPillar(pillar *value.Dict) {
	if e.Pillar.Len() > 0 {
		data.Update(pillar, e.Pillar.Clone(), false)
	}
	if e.Proxy.Len() > 0 || e.Login.Len() > 0 {
		if login := e.OverLogin(pillar.Get("proxy")); login != nil {
			pillar.Set("proxy", login)
		}
	}
}

// OverLogin returns a `proxy:` map with the entry's keys merged over it.
func (e RosterEntry) OverLogin(proxy any) any {
	settings, ok := proxy.(*value.Dict)
	if !ok && proxy != nil {
		return proxy
	}
	if e.Proxy.Len() > 0 {
		settings = data.Merge(settings.Clone(), e.Proxy, data.Merging{})
	}
	if settings = config.CompleteLogin(settings, e.Login); settings == nil {
		return nil
	}
	return settings
}
