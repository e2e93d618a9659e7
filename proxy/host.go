package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goproxy/drivers"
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

	mu      sync.Mutex
	proxies map[string]*Proxy
}

// NewHost returns a host that runs jobs from table on snapshot.
// The caller must call [Host.Close].
func NewHost(table *Table, platforms []drivers.Driver, snapshot *Snapshot) (*Host, error) {
	h := &Host{table: table, drivers: slices.Clone(platforms), templates: templates.NewRenderer(), spareSeed: rand.Text(), proxies: map[string]*Proxy{}}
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
// snapshot that names a returner which the table does not have.
func (h *Host) Swap(snapshot *Snapshot) error {
	for _, name := range snapshot.returners() {
		if err := h.table.Check(ReturnerKind, name); err != nil {
			return fmt.Errorf("the setting 'return': %w", err)
		}
	}
	h.snapshot.Store(snapshot)
	return nil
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
	job := (&Proxy{host: h}).newJob(h.Snapshot(), Offline)
	job.grains, job.pillar, job.noDevice = buildGrains(job.Config(), "", nil, nil), &value.Dict{}, ErrOffline
	return survey(ctx, job)
}

// Close closes every device's connection.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var faults []error
	for _, p := range h.proxies {
		faults = append(faults, p.Close())
	}
	return errors.Join(faults...)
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
