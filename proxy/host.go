package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/internal/salt/tree"
	"goproxy/internal/suggest"
	"goproxy/templates"
	"goproxy/value"
)

// Host is what the devices of one process share. It is safe for concurrent use.
type Host struct {
	table     *Table
	drivers   []drivers.Driver
	templates *templates.Renderer
	snapshot  atomic.Pointer[Snapshot]
	clock     jobClock
	seeds     sync.Map // of installations, by state folder
	spareSeed string
	cluster   Cluster                  // nil for a host that is on its own
	hasDaemon func(device string) bool // nil unless [Host.FindDaemonsBy] has set it
	queues    hostQueues
	inventory Inventory
	listed    atomic.Pointer[listedFleet]
	addresses addressBook
	isTrial   bool // it has only borrowed the way to the master

	reading   sync.Mutex // held while a new snapshot is made from the current one
	refreshed time.Time  // the moment that the last such reading saw
	changing  error      // why it found no whole revision, if it did not

	mu      sync.Mutex
	proxies map[string]*Proxy
	outlets map[string]*outlet // by returner
}

// NewHost returns a host that runs jobs from table on snapshot.
// The caller must call [Host.Close].
func NewHost(table *Table, platforms []drivers.Driver, snapshot *Snapshot) (*Host, error) {
	h := &Host{table: table, drivers: slices.Clone(platforms), templates: templates.NewRenderer(), spareSeed: rand.Text(), proxies: map[string]*Proxy{}}
	h.outlets = map[string]*outlet{}
	if err := h.Swap(snapshot); err != nil {
		return nil, err
	}
	return h, nil
}

// Table returns the host's functions.
func (h *Host) Table() *Table { return h.table }

// Snapshot returns what the next job will see.
func (h *Host) Snapshot() *Snapshot { return h.snapshot.Load() }

// Swap makes later jobs see snapshot; running jobs keep theirs. It refuses a
// snapshot that names a returner which is missing, or cannot do its part.
func (h *Host) Swap(snapshot *Snapshot) error {
	if err := h.table.checkReturners(snapshot.config); err != nil {
		return err
	}
	h.snapshot.Store(snapshot)
	return nil
}

// Refresh makes later jobs see the files as they are now, and returns that
// snapshot. Callers that come together share one reading.
func (h *Host) Refresh(ctx context.Context) (*Snapshot, error) {
	asked := time.Now()
	h.reading.Lock()
	defer h.reading.Unlock()
	if !h.refreshed.After(asked) {
		began := time.Now()
		snapshot, err := h.Snapshot().Refresh(ctx)
		switch {
		case errors.Is(err, tree.ErrChanging): // or each caller in turn would wait as long
			h.refreshed, h.changing = time.Now(), err
		case err != nil:
			return nil, err
		default:
			h.snapshot.Store(snapshot)
			if h.refreshed, h.changing = began, nil; snapshot.joined == nil {
				h.refreshed = snapshot.revision.Read
			}
		}
	}
	if h.changing != nil {
		return nil, h.changing
	}
	return h.Snapshot(), nil
}

// Reload reads the configuration again too. It swaps the new snapshot in only if
// accept, which is shown it on a host of its own, has no objection.
func (h *Host) Reload(ctx context.Context, getenv func(string) string, accept func(*Host) error) error {
	h.reading.Lock()
	defer h.reading.Unlock()
	old := h.Snapshot()
	snapshot, err := LoadSnapshot(ctx, old.config.Dir, getenv, old)
	if err != nil {
		return err
	}
	trial, err := NewHost(h.table, h.drivers, snapshot)
	if err != nil {
		return err
	}
	trial.isTrial, trial.cluster = true, h.cluster
	defer trial.Close()
	if err := accept(trial); err != nil {
		return err
	}
	return h.Swap(snapshot)
}

// Proxy returns the proxy of the device that has this id. It contacts nothing.
func (h *Host) Proxy(id string) *Proxy {
	h.mu.Lock()
	defer h.mu.Unlock()
	p, ok := h.proxies[id]
	if !ok {
		p = &Proxy{id: id, host: h}
		h.proxies[id] = p
	}
	return p
}

// Survey hands survey an offline job that has no device and an empty pillar,
// for looking at what all devices share.
func (h *Host) Survey(ctx context.Context, survey func(context.Context, *Job) error) (err error) {
	defer contain(&err)
	return survey(ctx, h.surveyJob(h.Snapshot()))
}

func (h *Host) surveyJob(snapshot *Snapshot) *Job {
	job := (&Proxy{host: h}).newJob(snapshot, Offline)
	job.standAlone()
	return job
}

// standAlone stands in for prepare in a job that has no device and an empty pillar.
func (j *Job) standAlone() {
	j.grains, j.pillar, j.noDevice = buildGrains(j.Config(), j.ID(), nil, nil), &value.Dict{}, ErrOffline
}

// NewID returns an id for a job, which this host gives out once.
func (h *Host) NewID() string { return h.clock.next() }

// Forget closes a device's proxy, and drops all that the host knows of it.
// Its running jobs carry on.
func (h *Host) Forget(id string) {
	h.mu.Lock()
	p := h.proxies[id]
	delete(h.proxies, id)
	h.mu.Unlock()
	if p != nil {
		p.close()
	}
}

// Close forgets every device, and leaves the master.
func (h *Host) Close() error {
	h.mu.Lock()
	ids := slices.Collect(maps.Keys(h.proxies))
	h.mu.Unlock()
	for _, id := range ids {
		h.Forget(id)
	}
	if master := h.Snapshot().Master(); master != nil && !h.isTrial {
		master.Close()
	}
	return nil
}

func (h *Host) driver(name string) (drivers.Driver, error) {
	var names []string
	for _, driver := range h.drivers {
		if driver.Name == name {
			return driver, nil
		}
		names = append(names, driver.Name)
	}
	return drivers.Driver{}, fmt.Errorf("there is no driver '%s' (goproxy has %s)%s", name, strings.Join(names, ", "), suggest.Question(name, names))
}
