package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"goproxy/internal/parallel"
	"goproxy/internal/suggest"
)

// Inventory lists the ids of a runtime's fleet.
type Inventory func(context.Context, *Runtime) ([]string, error)

// SetInventory lets the runtime compare a device with the rest of its fleet. It must come before the first job.
func (rt *Runtime) SetInventory(inventory Inventory) { rt.inventory = inventory }

// listedFleet has the ids of one snapshot's fleet, which each of its devices may ask for.
type listedFleet struct {
	snapshot weak.Pointer[Snapshot]
	ids      []string
}

// fleet returns the ids whose pillar the runtime may compile. The caller must not change them.
func (rt *Runtime) fleet(ctx context.Context) []string {
	snapshot, listed := rt.Snapshot(), rt.listed.Load()
	switch {
	case snapshot.Master() != nil:
		return snapshot.Master().IDs()
	case rt.inventory == nil:
		return nil
	case listed != nil && listed.snapshot == weak.Make(snapshot):
		return listed.ids
	}
	ids, err := rt.inventory(ctx, rt)
	if err == nil { // a broken inventory is reported by whoever selects devices from it
		rt.listed.Store(&listedFleet{weak.Make(snapshot), ids})
	}
	return ids
}

// wasRenamed reports whether the fleet has one id in place of another. A minion knows only its own ids.
func (rt *Runtime) wasRenamed(ctx context.Context, from, to string) bool {
	fleet := rt.fleet(ctx)
	return rt.Snapshot().Master() == nil && slices.Contains(fleet, to) && !slices.Contains(fleet, from)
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
func (c *Call) Address(ctx context.Context) string {
	l, err := c.login(ctx)
	if err != nil {
		return ""
	}
	return l.address()
}

// addressOf compiles a device's pillar for its address. It contacts no device.
func (rt *Runtime) addressOf(ctx context.Context, id string) string {
	var err error // that device's own job reports it
	defer recoverPanic(&err)
	call := (&Device{id: id, rt: rt}).newCall(rt.Snapshot(), Offline)
	if call.noDevice = errNotYet; call.loadRoster(ctx) != nil {
		return ""
	}
	_ = call.learn(ctx, nil, nil) // the login may be whole all the same
	return call.Address(ctx)
}

// addressBook has the ids at each address, as they were last compiled.
type addressBook struct {
	selected atomic.Pointer[[]string]

	mu       sync.Mutex
	snapshot weak.Pointer[Snapshot]
	ids      map[string][]string
}

// SetSelected tells the runtime which devices its command or its daemon is for. They need not be in the fleet.
func (rt *Runtime) SetSelected(ids []string) { rt.addresses.selected.Store(&ids) }

// peers returns the ids of which no two may share an address.
func (rt *Runtime) peers(ctx context.Context) []string {
	selected, snapshot := rt.addresses.selected.Load(), rt.Snapshot()
	switch {
	case selected == nil:
		return rt.fleet(ctx)
	case snapshot.HasLogin() && len(snapshot.config.Devices) == 0 && snapshot.roster.file.Text == "":
		return *selected // the other ids in the pillar top file have configurations of their own
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(*selected, rt.fleet(ctx)))))
}

// compileAtOnce is more than there are CPUs, since pillar may wait for a master, Vault or an HTTP server.
const compileAtOnce = 32

// OthersAt returns the other ids whose login leads to a device's address. That may take the pillar of the whole fleet.
func (rt *Runtime) OthersAt(ctx context.Context, id, address string) []string {
	book, snapshot := &rt.addresses, weak.Make(rt.Snapshot())
	book.mu.Lock()
	if !slices.Contains(book.ids[address], id) && book.snapshot != snapshot {
		peers := rt.peers(ctx)
		book.snapshot, book.ids = snapshot, map[string][]string{}
		for i, at := range parallel.Map(peers, compileAtOnce, func(peer string) string { return rt.addressOf(ctx, peer) }) {
			book.ids[at] = append(book.ids[at], peers[i])
		}
	}
	sharers := slices.Clone(book.ids[address])
	if ctx.Err() != nil {
		book.snapshot, book.ids = weak.Pointer[Snapshot]{}, nil
	}
	isCurrent := book.snapshot == snapshot
	book.mu.Unlock()
	if sharers = slices.DeleteFunc(sharers, func(other string) bool { return other == id }); isCurrent || len(sharers) == 0 {
		return sharers
	}
	peers := rt.peers(ctx) // the book may be older than the edit that has cured this
	return slices.DeleteFunc(sharers, func(other string) bool { return !slices.Contains(peers, other) || rt.addressOf(ctx, other) != address })
}

// checkAddress refuses a device whose address is another's too. It is called only before a device is tied to its hardware.
func (rt *Runtime) checkAddress(ctx context.Context, id, address string) error {
	if others := rt.OthersAt(ctx, id, address); len(others) > 0 {
		return fmt.Errorf("%w: %s and %s have the same address, %s; %s", ErrWrongDevice, id, others[0], address, rt.Snapshot().SharedAddressCure())
	}
	return context.Cause(ctx)
}

// SharedAddressCure says what to do about two ids at one address.
func (s *Snapshot) SharedAddressCure() string {
	if s.HasLogin() {
		return "the configuration's 'proxy' map is the login of every id, so name one device, or move the logins to pillar"
	}
	return "give each its own in its 'proxy' map"
}

// checkIsDevice returns an error for an id that is not in a fleet whose devices have logins, since it is probably
// mistyped. It is called for a job without a login, and fault is why it has none, if pillar has tried to give one.
func (c *Call) checkIsDevice(ctx context.Context, fault error) error {
	if c.Master() != nil || fault == nil && c.pillar.Has("proxy") {
		return fault
	}
	fleet := c.device.rt.fleet(ctx)
	if len(fleet) == 0 || slices.Contains(fleet, c.ID()) || c.device.rt.addressOf(ctx, fleet[0]) == "" {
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
