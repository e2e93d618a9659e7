// Package minion makes the daemon the proxy minion of each device that it
// manages: it runs the jobs that a Salt master publishes, and returns their results.
//
// A job runs on a device only if the target surely matches it, the master accepts
// its key, and the history shows that it has not had that job before. Jobs take the
// same way as all others. Questions about them, such as saltutil.find_job, wait
// for none.
package minion

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"goproxy/internal/daemon"
	"goproxy/internal/daemon/schedule"
	"goproxy/internal/job"
	"goproxy/internal/queue"
	"goproxy/internal/salt/master"
	"goproxy/proxy"
	"goproxy/value"
)

// Options describe a minion.
type Options struct {
	Service *daemon.Service
	// Controls are a deltaproxy's own ids, which answer though they are no devices.
	Controls []string
	// ShowSecrets returns results unmasked, and so puts secrets in the master's job cache.
	ShowSecrets bool
}

type minion struct {
	Options
	client *master.Client

	// life ends once results may no longer be delivered.
	life       context.Context
	work       sync.WaitGroup
	jobs       atomic.Int64 // unfinished publishes
	outbox     *queue.Outbox[queuedReturn]
	startup    *startup
	settingIDs sync.Mutex // or an older list of ids could replace a newer
}

// AwaitControls waits until the master has accepted a deltaproxy's control proxies,
// since only their pillar tells which devices there are, or until ctx ends.
func AwaitControls(ctx context.Context, rt *proxy.Runtime, controls []string) {
	client := rt.Snapshot().Master()
	if client == nil {
		return
	}
	for _, id := range controls {
		_ = client.Await(ctx, id, func(err error) { slog.Warn("waiting for the master", "device", id, "error", err) })
	}
}

// Start joins the service's master, if it has one, and takes jobs until ctx ends.
// Shutdown then waits for their results to be delivered, until its own context ends.
// The next process delivers the rest.
func Start(ctx context.Context, options Options) (_ schedule.ReturnToMaster, shutdown func(context.Context)) {
	m := &minion{Options: options, client: options.Service.Runtime().Snapshot().Master()}
	if m.client == nil {
		return func(*job.Spec, bool) {}, func(context.Context) {}
	}
	var end context.CancelFunc
	m.life, end = context.WithCancel(context.WithoutCancel(ctx))
	m.startup, m.outbox = newStartup(m), m.newOutbox()
	stopResending := m.outbox.Start(ctx)
	m.setIDs()
	unobserve := m.Service.Observe(m.observe)

	// It listens on while the jobs drain, so that the master can still ask after them.
	listening, hangUp := context.WithCancel(m.life)
	var background sync.WaitGroup
	background.Go(func() {
		m.client.Listen(listening, master.Listener{Job: m.take, Changed: m.changed, Refused: func(err error) { m.Service.Report("", err) }})
	})
	background.Go(func() { m.startup.run(ctx) })
	return m.returnToMaster, func(ctx context.Context) {
		defer end()
		defer context.AfterFunc(ctx, end)()
		unobserve()
		hangUp()
		background.Wait()
		m.work.Wait()
		stopResending(ctx)
	}
}

func (m *minion) setIDs() {
	m.settingIDs.Lock()
	defer m.settingIDs.Unlock()
	m.client.SetIDs(value.Unique(append(m.Service.IDs(), m.Controls...)))
}

func (m *minion) observe(event daemon.Event) {
	switch event.Kind {
	case daemon.Reloaded, daemon.Rebalanced, daemon.FleetChanged:
		go m.setIDs() // an observer must not call the service
	case daemon.DeviceChanged:
		m.startup.wakeup.Send()
	}
}

func (m *minion) changed(id string, status master.Status) {
	if status.State != master.Joined {
		m.Service.Report(id, errors.New(status.Error))
		return
	}
	slog.Info("joined", "device", id, "master", status.Address)
	if m.health(id) == proxy.Misconfigured { // for want of pillar, most likely
		m.Service.Reconnect(id)
	}
	m.startup.wakeup.Send()
}

func (m *minion) health(id string) proxy.HealthState {
	return m.Service.Runtime().Device(id).Health().State
}

// maxPublishes bounds the unfinished publishes, whatever they ask for.
const maxPublishes = 20_000

// take starts on a publish. It does not block.
func (m *minion) take(published master.Publication) {
	j, err := readJob(m, published)
	if err == nil && m.jobs.Load() >= maxPublishes {
		err = fmt.Errorf("%d others are unfinished", maxPublishes)
	}
	if err != nil {
		m.Service.Report("", fmt.Errorf("refused a job from the master: %w", err))
		return
	}
	m.jobs.Add(1)
	m.work.Go(func() {
		defer m.jobs.Add(-1)
		j.run(m.life)
	})
}
