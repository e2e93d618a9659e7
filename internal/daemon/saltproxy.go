package daemon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"goproxy/internal/salt/saltproxy"
	"goproxy/proxy"
)

// saltProxiesOf describes the salt-proxy on this host of each of these ids that has one.
func saltProxiesOf(ctx context.Context, rt *proxy.Runtime, sockets saltproxy.Sockets, ids []string) map[string]string {
	cfg := rt.Snapshot().Config()
	ours, running := cfg.SaltProxy(), map[string]string{}
	add := func(id, description string, isDeltaproxy bool) {
		if running[id] != "" { // each has several processes
			return
		}
		if running[id] = description; isDeltaproxy {
			devices, _, _ := rt.Controls(ctx, rt.Snapshot(), id) // without its pillar, only its own id is known
			for _, device := range devices {
				running[device] = cmp.Or(running[device], description)
			}
		}
	}
	for _, process := range saltproxy.Processes(cfg) {
		add(process.ID, fmt.Sprintf("process %d (systemctl disable --now salt-proxy@%s, or kill %[1]d)", process.PID, process.ID), process.IsDeltaproxy)
	}
	for _, id := range ids {
		if path := sockets.Of(ours, id); path != "" {
			add(id, fmt.Sprintf("the process that listens on %s (systemctl disable --now salt-proxy@%s)", path, id), ours.IsDeltaproxy)
		}
	}
	return running
}

// withControls returns some devices, after the deltaproxy's ids that this daemon answers for.
func (s *Service) withControls(rt *proxy.Runtime, ids []string) []string {
	return slices.Concat(rt.Snapshot().ControlsAmong(s.options.Target.IDs), ids)
}

// checkNoSaltProxy refuses to take on devices whose salt-proxy is running.
func (s *Service) checkNoSaltProxy(ctx context.Context, rt *proxy.Runtime, ids []string) error {
	if ids = slices.DeleteFunc(slices.Clone(ids), s.serves); len(ids) == 0 {
		return nil
	}
	running := saltProxiesOf(ctx, rt, saltproxy.Listening(), s.withControls(rt, ids))
	ids = slices.DeleteFunc(ids, func(id string) bool { return running[id] == "" })
	if len(ids) == 0 {
		return nil
	}
	err := fmt.Errorf("salt-proxy is running for %s, and both would carry out every job: first stop %s", ids[0], running[ids[0]])
	if len(ids) > 1 {
		err = fmt.Errorf("%w; the same holds for %d more of the devices", err, len(ids)-1)
	}
	return err
}

// saltProxyWatch caches which devices have a salt-proxy.
type saltProxyWatch struct {
	mu      sync.Mutex
	checked time.Time
	sockets saltproxy.Sockets
	running map[string]string
}

// saltProxyRecheck is less than a salt-proxy takes from opening its sockets to taking jobs.
const saltProxyRecheck = 250 * time.Millisecond

// SaltProxy returns an error if a salt-proxy has been started for a managed device. The
// daemon must then leave the master's jobs and the schedules to it, or they would run twice.
func (s *Service) SaltProxy(id string) error {
	w := &s.saltProxies
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.checked) > saltProxyRecheck {
		// The sockets are far cheaper to list than the processes, and change when one comes.
		if sockets := saltproxy.Listening(); !slices.Equal(sockets, w.sockets) || w.running[id] != "" {
			w.sockets, w.running = sockets, saltProxiesOf(s.life, s.Runtime(), sockets, s.withControls(s.Runtime(), s.Fleet()))
		}
		w.checked = time.Now()
	}
	if process := w.running[id]; process != "" {
		return fmt.Errorf("salt-proxy has been started for this device, and would run it too: stop %s", process)
	}
	return nil
}
