// Package fleet works on many devices at once: it knows which there are, picks
// those that a target names, and fans a job out over them.
//
// One device's failure is that device's result, and never stops another's job.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"goproxy/internal/salt/match"
	"goproxy/internal/salt/top"
	"goproxy/proxy"
)

// maxID is how long a device's id may be, in bytes: the length of a DNS name.
const maxID = 253

// ErrNoDevice reports that nothing was selected.
var ErrNoDevice = errors.New("no device matched")

// Who names devices. Both fields may be set.
type Who struct {
	// IDs are taken as they are, whether or not the inventory has them.
	IDs []string
	// Target is an expression in Salt's compound syntax, tried on the inventory.
	Target string
}

// IsNobody reports whether no device is named.
func (w Who) IsNobody() bool { return len(w.IDs) == 0 && w.Target == "" }

// Selection is what a [Who] came to.
type Selection struct {
	IDs []string
	// Undecided are the devices that the target could not be tried on. Running a
	// job there might be an accident, and passing over them in silence a lost change.
	Undecided []Undecided
}

// Undecided is a device of which it is not known whether a target matches it.
type Undecided struct {
	ID  string
	Err error
}

// All returns the ids of the selected devices and of the undecided ones.
func (s Selection) All() []string {
	ids := slices.Clone(s.IDs)
	for _, device := range s.Undecided {
		ids = append(ids, device.ID)
	}
	return ids
}

// Inventory returns the ids of the fleet: those that the configuration lists,
// or else those that the pillar top file spells out.
func Inventory(ctx context.Context, host *proxy.Host) (ids []string, err error) {
	err = host.Survey(ctx, func(ctx context.Context, job *proxy.Job) (err error) {
		if ids = slices.Clone(job.Config().Devices); len(ids) == 0 {
			ids, err = top.LiteralIDs(ctx, job.PillarRenderer())
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the devices: %w", err)
	}
	return ids, nil
}

// Select returns the devices that who names, each once. It contacts none.
func Select(ctx context.Context, host *proxy.Host, who Who) (Selection, error) {
	return SelectAmong(ctx, host, who, func() ([]string, error) { return Inventory(ctx, host) })
}

// SelectAmong is [Select] with another inventory.
func SelectAmong(ctx context.Context, host *proxy.Host, who Who, inventory func() ([]string, error)) (Selection, error) {
	var selection Selection
	chosen := map[string]bool{}
	for _, id := range who.IDs {
		if err := checkID(id); err != nil {
			return Selection{}, err
		}
		if !chosen[id] {
			chosen[id], selection.IDs = true, append(selection.IDs, id)
		}
	}
	if who.Target != "" {
		ids, err := inventory()
		if err != nil {
			return Selection{}, err
		}
		if len(ids) == 0 {
			return Selection{}, fmt.Errorf("%w: the fleet is empty; list its ids under 'devices:' in the configuration, or use --device", ErrNoDevice)
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return chosen[id] })
		if err := selection.addMatches(ctx, host, who.Target, ids); err != nil {
			return Selection{}, fmt.Errorf("the target %q: %w", who.Target, err)
		}
	}
	if len(selection.IDs)+len(selection.Undecided) == 0 {
		return Selection{}, fmt.Errorf("%w the target %q", ErrNoDevice, who.Target)
	}
	return selection, nil
}

func (s *Selection) addMatches(ctx context.Context, host *proxy.Host, target string, ids []string) error {
	nodegroups := host.Snapshot().Config().Nodegroups
	if _, err := (match.Subject{Nodegroups: nodegroups}).Match(match.Compound, target); err != nil {
		return err
	}
	for _, id := range ids {
		matched, err := matches(ctx, host.Proxy(id), match.Subject{ID: id, Nodegroups: nodegroups}, target)
		if err != nil {
			err = fmt.Errorf("cannot tell whether the target matches: %w", err)
			s.Undecided = append(s.Undecided, Undecided{ID: id, Err: err})
		} else if matched {
			s.IDs = append(s.IDs, id)
		}
	}
	return context.Cause(ctx)
}

// matches tries a target on one device, and compiles its pillar only if the
// target may look at more than the id.
func matches(ctx context.Context, device *proxy.Proxy, bare match.Subject, target string) (matched bool, err error) {
	if strings.Count(target, "@") == strings.Count(target, "L@")+strings.Count(target, "E@") {
		return bare.Match(match.Compound, target)
	}
	_, err = device.Inspect(ctx, func(_ context.Context, job *proxy.Job) (err error) {
		matched, err = job.Renderer().Subject().Match(match.Compound, target)
		return err
	})
	return matched, err
}

func checkID(id string) error {
	switch {
	case id == "" || len(id) > maxID:
		return fmt.Errorf("a device's id must have 1 to %d characters", maxID)
	case strings.ContainsAny(id, "*?,"):
		return fmt.Errorf("%q is not one device's id; for several, repeat --device or use --target", id)
	case strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }):
		return fmt.Errorf("the device id %q holds a space or an invisible character", id)
	}
	return nil
}
