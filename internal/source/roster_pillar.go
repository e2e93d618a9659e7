package source

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/pillar"
	"goproxy/internal/salt/render"
	"goproxy/templates"
	"goproxy/value"
)

const rosterPillarKey = "roster_pillar"

// listPillar takes the devices from a list in the pillar of an id that is no device. base has no id and no pillar.
func (r *Roster) listPillar(ctx context.Context, s *Snapshot, base *render.Renderer) error {
	f := fields.At(s.config, s.config.SourceSetting(rosterPillarKey), rosterPillarKey)
	f.Only("minion_id", "pillar_key", "saltenv", "pillarenv")
	id, key := cmp.Or(f.Get("minion_id").Text(), "*"), cmp.Or(f.Get("pillar_key").Text(), "devices")
	saltenv, pillarenv := cmp.Or(f.Get("saltenv").Text(), "base"), f.Get("pillarenv").Text()
	if f.Err() != nil {
		return f.Err()
	}
	base.Grains.Update(value.NewDict("id", id, "fqdn", id))
	base.Opts.Set("id", id)
	base.Masker.Added = r.addSecret
	// As in Salt's pillar.show_pillar, the configuration's own environments do not count.
	cfg, view := *s.config, *s
	cfg.SaltEnv, cfg.PillarEnv, view.config = saltenv, pillarenv, &cfg
	renderer := func() *render.Renderer {
		own := *base
		own.Config, own.ID, own.Files, own.Pillar, own.Confidential = &cfg, id, s.PillarFiles(), &value.Dict{}, true
		return &own
	}
	compiled, err := view.Pillar(ctx, PillarQuery{
		ID: id, Grains: base.Grains, Masker: base.Masker, Renderer: renderer, Stale: func(cause error) { r.stale = cmp.Or(r.stale, cause) },
	})
	if err != nil && (!compiled.Has(key) || mayAffect(ctx, err, key, renderer)) {
		return fmt.Errorf("the pillar of '%s' failed to render: %w", id, err)
	}
	if err := r.addListed(compiled, key); err != nil {
		at, _ := s.config.Position("roster")
		return &templates.Error{Position: at, Err: fmt.Errorf("the pillar of '%s', which lists the devices: %w", id, err)}
	}
	return nil
}

// mayAffect reports whether a pillar's fault may have changed one key. The files that all devices
// share often need a real one, and salt-sproxy lists the devices without them.
func mayAffect(ctx context.Context, fault error, key string, renderer func() *render.Renderer) bool {
	r := renderer()
	if _, inRoots := pillar.Compile(ctx, r, r.Config.PillarEnv); inRoots == nil || inRoots.Error() != fault.Error() {
		return true
	}
	setsKey, err := regexp.Compile(`(?m)(^|[{,])\s*['"]?` + regexp.QuoteMeta(key) + `['"]?\s*:`)
	if err != nil {
		return true
	}
	places := 0
	r.Files.AnyText(func(text string) bool {
		if setsKey.MatchString(text) {
			places++
		}
		return false
	})
	return places > 1 || places == 1 && !slices.ContainsFunc(pillar.Documents(ctx, renderer()), func(doc render.Document) bool {
		top, _ := doc.Value.(*value.Dict)
		return top.Has(key)
	})
}

func (r *Roster) addListed(compiled *value.Dict, key string) error {
	items, isList := value.Items(compiled.Get(key))
	switch {
	case !compiled.Has(key):
		return fmt.Errorf("it has no key '%s'", key)
	case !isList:
		return fmt.Errorf("'%s' must be a list, not %s", key, value.TypeName(compiled.Get(key)))
	}
	for i, item := range items {
		settings, _ := item.(*value.Dict)
		written := settings.Get("name")
		if settings.Has("id") {
			written = settings.Get("id")
		}
		id, isText := written.(string)
		switch _, isTaken := r.Entries[id]; {
		case written == nil:
			return fmt.Errorf("item %d of '%s' must be a mapping with a name", i+1, key)
		case !isText:
			return fmt.Errorf("the id of item %d of '%s' reads as %s; put it in quotes", i+1, key, data.Describe(written))
		case isTaken: // the two may have different addresses
			return fmt.Errorf("'%s' lists %s twice", key, id)
		}
		settings = settings.Copy()
		settings.Delete("id")
		if part, err := r.add(id, settings, true); err != nil {
			return fmt.Errorf("the %s of %s: %w", part, id, err)
		}
	}
	return nil
}
