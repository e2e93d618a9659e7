package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/parallel"
	"goproxy/internal/suggest"
)

// Inventory lists the ids of a host's fleet.
type Inventory func(context.Context, *Host) ([]string, error)

// SetInventory lets the host compare a device with the rest of its fleet. It must come before the first job.
func (h *Host) SetInventory(inventory Inventory) { h.inventory = inventory }

// fleet returns the ids whose pillar the host may compile. A broken inventory is reported by whoever selects devices from it.
func (h *Host) fleet(ctx context.Context) (ids []string) {
	if master := h.Snapshot().Master(); master != nil {
		return master.IDs()
	}
	if h.inventory != nil {
		ids, _ = h.inventory(ctx, h)
	}
	return ids
}

// wasRenamed reports whether the fleet has one id in place of another. A minion knows only its own ids.
func (h *Host) wasRenamed(ctx context.Context, from, to string) bool {
	fleet := h.fleet(ctx)
	return h.Snapshot().Master() == nil && slices.Contains(fleet, to) && !slices.Contains(fleet, from)
}

// address returns where a login leads, without any credential.
func (l login) address() string {
	address := strings.ToLower(l.Host)
	if port := firstText(l.Options, "port"); port != "" {
		address = net.JoinHostPort(address, port)
	}
	address += firstText(l.Options, "path")
	for _, option := range []string{"jump_host", "proxy_url"} {
		if via := firstText(l.Options, option); via != "" {
			address += " via " + via[strings.LastIndexByte(via, '@')+1:]
		}
	}
	return address
}

// Address returns where the job's login leads, or "" if it has none. No two devices may share one.
func (j *Job) Address(ctx context.Context) string {
	l, err := j.login(ctx)
	if err != nil {
		return ""
	}
	return l.address()
}

// addressOf compiles a device's pillar for its address. It contacts no device.
func (h *Host) addressOf(ctx context.Context, id string) string {
	var err error // that device's own job reports it
	defer contain(&err)
	job := (&Proxy{id: id, host: h}).newJob(h.Snapshot(), Offline)
	if job.noDevice = errNotYet; job.enrol(ctx) != nil {
		return ""
	}
	_ = job.learn(ctx, nil, nil) // the login may be whole all the same
	return job.Address(ctx)
}

// addressBook has the ids at each address of the fleet, as they were last compiled.
type addressBook struct {
	mu  sync.Mutex
	ids map[string][]string
}

// checkAddress refuses a device whose address is another's too. That takes the pillar
// of the whole fleet, so it is done only before a device is tied to its hardware.
func (h *Host) checkAddress(ctx context.Context, id, address string) error {
	book := &h.addresses
	book.mu.Lock()
	if !slices.Contains(book.ids[address], id) {
		others := slices.DeleteFunc(slices.Clone(h.fleet(ctx)), func(other string) bool { return other == id })
		addresses := parallel.Map(others, parallel.CPUs(), func(other string) string { return h.addressOf(ctx, other) })
		book.ids = map[string][]string{address: {id}}
		for i, other := range others {
			book.ids[addresses[i]] = append(book.ids[addresses[i]], other)
		}
	}
	sharers := book.ids[address]
	if ctx.Err() != nil {
		book.ids = nil
	}
	book.mu.Unlock()
	for _, other := range sharers {
		// The book may be older than the edit that has cured this.
		if other != id && h.addressOf(ctx, other) == address && slices.Contains(h.fleet(ctx), other) {
			return fmt.Errorf("%w: %s and %s have the same address, %s; give each its own in its 'proxy' map", ErrWrongDevice, id, other, address)
		}
	}
	return context.Cause(ctx)
}

// checkIsDevice refuses an id without a login that is not in a fleet whose devices have one, since it is probably mistyped.
func (j *Job) checkIsDevice(ctx context.Context) error {
	if j.Master() != nil || j.pillar.Has("proxy") {
		return nil
	}
	fleet := j.proxy.host.fleet(ctx)
	if len(fleet) == 0 || slices.Contains(fleet, j.ID()) || j.proxy.host.addressOf(ctx, fleet[0]) == "" {
		return nil
	}
	return errors.New("this id is not in the fleet, and pillar has no 'proxy' map with a login for it" + suggest.Question(j.ID(), fleet))
}
