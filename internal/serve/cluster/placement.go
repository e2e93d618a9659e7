package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"goproxy/internal/parallel"
)

// siteRetry is how soon the sites are worked out again after a fault, which may have passed.
const siteRetry = 30 * time.Second

// placer keeps an instance's leases in line with its share of the fleet, for one session.
type placer struct {
	*Instance
	session *session

	fleet []string
	sites map[string]string
	live  []member
	// faulted is when the sites last could not all be resolved, or zero if they since were.
	faulted time.Time
	// ours are the devices that fall to this session, and orphans counts those that fall to none.
	ours    map[string]bool
	orphans int
}

// run keeps the leases up to date until the session ends.
func (p *placer) run() {
	ctx, members := p.session.life, &membership{store: p.store}
	p.reloaded.Store(true)
	for ctx.Err() == nil {
		if p.session.await(ctx) != nil {
			continue
		}
		if err := p.step(ctx, members); err != nil && ctx.Err() == nil {
			p.service.Report("", err)
		}
		_ = parallel.Sleep(ctx, heartbeat)
	}
}

// step claims no lease until it is known which start of the fleet the session belongs to.
func (p *placer) step(ctx context.Context, members *membership) error {
	if p.session.fleetStart == 0 {
		count, err := p.session.countStart(ctx)
		if err != nil || count == 0 {
			return err
		}
		p.session.started(count)
	}
	// After an outage of NATS the others need a moment to renew, as we did.
	live, err := members.live(ctx, func() bool { return p.session.validFor() > 2*heartbeat })
	if err != nil {
		return err
	}
	defer p.placed.Store(true)
	p.divide(ctx, live)
	p.handOver()
	return p.takeOver(ctx)
}

// divide works out which devices are ours, if the members or the fleet have changed.
func (p *placer) divide(ctx context.Context, live []member) {
	reloaded := p.reloaded.Swap(false) || !p.faulted.IsZero() && time.Since(p.faulted) > siteRetry
	if reloaded {
		fleet := p.service.Fleet()
		sites, err := sitesOf(ctx, p.service.Runtime(), fleet)
		if p.faulted = (time.Time{}); err != nil && ctx.Err() == nil {
			p.faulted = time.Now()
			p.service.Report("", err)
		}
		if sites != nil {
			p.fleet, p.sites = fleet, sites
		}
	}
	if !reloaded && slices.Equal(live, p.live) {
		return
	}
	p.live, p.ours, p.orphans = live, map[string]bool{}, 0
	for _, id := range p.fleet {
		switch ownerOf(id, p.sites[id], live) {
		case p.session.id():
			p.ours[id] = true
		case "":
			p.orphans++
		}
	}
}

// handOver gives back the leases that are no longer ours, each once its runs have ended.
func (p *placer) handOver() {
	var idle []*lease
	p.mu.Lock()
	for id, l := range p.leases {
		if l.releasing = !p.ours[id]; l.releasing && l.runs == 0 {
			idle = append(idle, l)
			delete(p.leases, id)
		}
	}
	p.mu.Unlock()
	if len(idle) == 0 {
		return
	}
	p.updateService()
	parallel.Each(idle, atOnce, (*lease).handBack)
}

// takeOver claims our devices that have no live owner.
func (p *placer) takeOver(ctx context.Context) error {
	wanted := slices.DeleteFunc(slices.Collect(maps.Keys(p.ours)), func(id string) bool { return p.Lease(id).Epoch() > 0 })
	var gained atomic.Int64
	errs := parallel.Map(wanted, atOnce, func(id string) error {
		l, err := p.session.claim(ctx, id)
		if l != nil {
			gained.Add(1)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.leases[id] = l
		}
		return err
	})
	if p.unowned.Store(int64(p.orphans+len(wanted)) - gained.Load()); gained.Load() > 0 {
		p.updateService()
	}
	return cmp.Or(errs...)
}

// updateService has the service manage the devices that we have leases on.
func (p *placer) updateService() {
	p.mu.Lock()
	leased := maps.Clone(p.leases)
	p.mu.Unlock()
	p.service.Manage(slices.DeleteFunc(slices.Clone(p.fleet), func(id string) bool { return leased[id] == nil }))
}
