package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/top"
	"goproxy/proxy"
)

// Inventory returns the ids of the fleet, from the first source that has any: the
// configuration's `devices:`, a salt-sproxy roster, a deltaproxy's `ids`, and the
// ids that the pillar top file spells out.
func Inventory(ctx context.Context, rt *proxy.Runtime) ([]string, error) {
	for _, source := range []func(context.Context, *proxy.Runtime) ([]string, error){listed, rostered, controlled, topped} {
		ids, err := source(ctx, rt)
		if err = cmp.Or(err, checkIDs(ids)); err != nil {
			return nil, fmt.Errorf("listing the devices: %w", err)
		}
		if len(ids) > 0 {
			return distinct(ids), nil
		}
	}
	return nil, nil
}

func listed(_ context.Context, rt *proxy.Runtime) ([]string, error) {
	return rt.Snapshot().Config().Devices, nil
}

func rostered(ctx context.Context, rt *proxy.Runtime) ([]string, error) { return rt.Roster(ctx) }

// controlled returns the devices of the deltaproxy that the configuration is for.
func controlled(ctx context.Context, rt *proxy.Runtime) ([]string, error) {
	cfg := rt.Snapshot().Config()
	if ids, err := configuredIDs(cfg); err != nil || len(ids) > 0 {
		return ids, err
	}
	id, _ := cfg.Opts.Get("id").(string)
	if id == "" {
		return nil, nil
	}
	found, err := findControls(ctx, rt, []string{id})
	if err == nil && len(found.controls) > 0 && len(found.devices) == 0 {
		err = fmt.Errorf("the control proxy '%s' lists no ids", id)
	}
	if err == nil && len(found.controls) == 0 && !wantsDeltaproxy(cfg) && rt.Snapshot().Master() != nil {
		return []string{id}, nil // a minion's id is its device
	}
	return found.devices, cmp.Or(err, found.doubt)
}

// configuredIDs returns the ids in the configuration's own `proxy:` map.
func configuredIDs(cfg *config.Config) ([]string, error) {
	if !config.IsDeltaproxy(cfg.Opts.Get("proxy")) {
		return nil, nil
	}
	ids, err := config.DeltaproxyIDs(cfg.Opts.Get("proxy"))
	if err != nil {
		position, _ := cfg.Position("proxy")
		return nil, &config.Error{Position: position, Err: err}
	}
	return ids, nil
}

// topped returns the ids that the pillar top file spells out or, if some of them
// are control proxies, their devices.
func topped(ctx context.Context, rt *proxy.Runtime) (ids []string, err error) {
	err = rt.Survey(ctx, func(ctx context.Context, call *proxy.Call) (err error) {
		ids, err = top.LiteralIDs(ctx, call.PillarRenderer())
		return err
	})
	if err != nil {
		return nil, err
	}
	found, err := findControls(ctx, rt, ids)
	switch {
	case err != nil:
		return nil, err
	case len(found.controls) > 0:
		// One whose pillar is broken may be a control proxy too. Its job will say what broke.
		return append(found.devices, found.broken...), nil
	case wantsDeltaproxy(rt.Snapshot().Config()):
		return ids, found.doubt
	}
	return ids, nil
}

// census sorts some ids into deltaproxies' control proxies and others.
type census struct {
	controls, others []string
	devices          []string // of the controls
	broken           []string // the others whose pillar does not tell
	doubt            error    // why the first of those does not
}

func findControls(ctx context.Context, rt *proxy.Runtime, ids []string) (census, error) {
	snapshot := rt.Snapshot()
	cfg := snapshot.Config()
	// Most trees have no deltaproxy, and should not pay a pillar for each id to learn that.
	mentions := func(text string) bool { return strings.Contains(text, "deltaproxy") }
	if len(ids) == 0 || !wantsDeltaproxy(cfg) && (snapshot.Master() != nil || !snapshot.PillarFiles().AnyText(mentions)) {
		return census{others: ids}, nil
	}
	configured, err := configuredIDs(cfg)
	if err != nil {
		return census{}, err
	}
	type answer struct {
		devices   []string
		isControl bool
		err       error
	}
	answers := parallel.Map(ids, parallel.CPUs(), func(id string) (a answer) {
		if len(configured) > 0 && cfg.Opts.Get("id") == id {
			return answer{devices: configured, isControl: true}
		}
		a.devices, a.isControl, a.err = rt.Device(id).Controls(ctx)
		return a
	})
	var c census
	for i, a := range answers {
		switch id := ids[i]; {
		case a.isControl && a.err != nil:
			return census{}, fmt.Errorf("the control proxy '%s': %w", id, a.err)
		case a.isControl:
			c.controls, c.devices = append(c.controls, id), append(c.devices, a.devices...)
		case a.err != nil:
			c.broken, c.doubt = append(c.broken, id), cmp.Or(c.doubt, fmt.Errorf("'%s' may be the control proxy: %w", id, a.err))
			fallthrough
		default:
			c.others = append(c.others, id)
		}
	}
	c.devices = distinct(slices.DeleteFunc(c.devices, func(id string) bool { return slices.Contains(c.controls, id) }))
	return c, context.Cause(ctx)
}

func wantsDeltaproxy(cfg *config.Config) bool {
	return cfg.Opts.Get("metaproxy") == "deltaproxy" || config.IsDeltaproxy(cfg.Opts.Get("proxy"))
}

// Controls returns the ids that a minion answers for beside its devices: those
// that it was started as, if it is a deltaproxy.
func Controls(cfg *config.Config, target job.Target) []string {
	switch id, _ := cfg.Opts.Get("id").(string); {
	case !wantsDeltaproxy(cfg):
		return nil
	case len(target.IDs) == 0 && id != "":
		return []string{id}
	}
	return distinct(target.IDs)
}
