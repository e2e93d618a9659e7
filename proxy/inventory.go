package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/render"
	"goproxy/internal/source"
	"goproxy/internal/suggest"
	"goproxy/templates"
	"goproxy/value"
)

// Inventory is [source.Snapshot.Inventory] for the current snapshot.
func (rt *Runtime) Inventory(ctx context.Context) ([]string, error) {
	return rt.Snapshot().Inventory(ctx, rt)
}

// Render is part of [source.Evaluator].
func (rt *Runtime) Render(ctx context.Context, s *source.Snapshot, trace *templates.Trace, use func(*render.Renderer) error) error {
	return (&Device{rt: rt}).with(ctx, s, NoDevice, func(call *Call) error {
		call.trace = trace
		return use(call.Renderer())
	})
}

// Controls is part of [source.Evaluator]. A [*PillarError] means that pillar broke before it had told.
func (rt *Runtime) Controls(ctx context.Context, s *source.Snapshot, id string) (ids []string, isControl bool, err error) {
	err = (&Device{id: id, rt: rt}).with(ctx, s, loginOnly, func(call *Call) (err error) {
		settings := call.pillar.Get("proxy")
		switch isControl = config.IsDeltaproxy(settings); {
		case isControl && call.PrepareErr() == nil:
			ids, err = config.DeltaproxyIDs(settings)
		case isControl, !value.Truth(settings): // the list may be short, or missing
			err = call.PrepareErr()
		}
		return err
	})
	return ids, isControl, err
}

// loadRoster gives the call its device's own settings, and its entry in the roster.
func (c *Call) loadRoster(ctx context.Context) error {
	own, err := c.snapshot.ForDevice(ctx, c.ID(), c.AddSecret)
	if err != nil {
		return err
	}
	c.snapshot, c.opts = own, nil
	roster, err := own.Roster(ctx, c.device.rt)
	if err != nil {
		return err
	}
	c.inputs.roster, c.trace = roster.Unread, templates.NewTrace(roster.Trace)
	for _, m := range c.Config().OwnMisreads {
		c.trace.Add(m.Misread, m.Where)
	}
	entry, listed, err := own.RosterEntry(ctx, roster, c.pillarQuery())
	if err != nil {
		return err
	}
	if c.entry, c.inputs.roster = entry, slices.Concat(roster.Unread, entry.Unread); listed {
		for _, secret := range roster.Secrets {
			c.AddSecret(secret)
		}
	}
	return nil
}

// RosterEntry returns what the roster says of the call's device.
func (c *Call) RosterEntry() source.RosterEntry { return c.entry }

// wasRenamed reports whether the fleet has one id in place of another.
func (rt *Runtime) wasRenamed(ctx context.Context, from, to string) bool {
	fleet, isWhole := rt.Snapshot().Fleet(ctx, rt)
	return isWhole && slices.Contains(fleet, to) && !slices.Contains(fleet, from)
}

// checkIsDevice returns an error for an id that is not in a fleet whose devices have logins, since it is probably
// mistyped. It is for a call without a login, and fault is why it has none, if pillar has tried to give one.
func (c *Call) checkIsDevice(ctx context.Context, fault error) error {
	if fault == nil && c.pillar.Has("proxy") {
		return nil
	}
	rt := c.device.rt
	fleet, isWhole := rt.Snapshot().Fleet(ctx, rt)
	if !isWhole || len(fleet) == 0 || slices.Contains(fleet, c.ID()) || rt.addressOf(ctx, fleet[0]) == "" {
		return fault
	}
	question := suggest.Question(c.ID(), fleet)
	switch {
	case fault == nil:
		return errors.New("this id is not in the fleet, and pillar has no 'proxy' map with a login for it" + question)
	case question == "" || c.inputs.examining: // a check lists each fault at its line
		return fault
	}
	return fmt.Errorf("this id is not in the fleet%s It has no login, since %w", question, fault)
}
