package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/job"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// wire stands for every device of a fleet, so that these tests can run on a fake clock.
type wire struct {
	drivers.Conn // nil: holding a device needs only the methods below

	mu               sync.Mutex
	fault            error
	latency          time.Duration
	lines            string // of its config
	requests         int
	open, mostAtOnce int
}

func (w *wire) Access() drivers.Access { return drivers.Access{Address: "wire"} }
func (w *wire) Close() error           { return nil }

func (w *wire) Facts(ctx context.Context) (drivers.Facts, error) { return drivers.Facts{}, w.Ping(ctx) }

func (w *wire) Ping(ctx context.Context) error {
	w.mu.Lock()
	w.requests, w.open = w.requests+1, w.open+1
	w.mostAtOnce = max(w.mostAtOnce, w.open)
	fault, latency := w.fault, w.latency
	w.mu.Unlock()
	select {
	case <-time.After(latency):
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open--
	return fault
}

func (w *wire) set(fault error, latency time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault, w.latency = fault, latency
}

// during lets some time pass, and returns how many requests were made in it.
func (w *wire) during(period time.Duration) (requests int) {
	w.mu.Lock()
	before := w.requests
	w.mu.Unlock()
	time.Sleep(period)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests - before
}

// holdWire starts a service for the devices d0, d1 and so on. Its function wire.use asks the device once.
func holdWire(t *testing.T, w *wire, devices int, settings string) *Service {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, ids := t.TempDir(), make([]string, devices)
	for n := range ids {
		ids[n] = fmt.Sprint("d", n)
	}
	text := fmt.Sprintf("state_dir: state\nlock_dir: locks\nproxy: {driver: wire, host: wire}\ndevices: [%s]\n%s", strings.Join(ids, ", "), settings)
	if !strings.Contains(settings, "backup:") {
		text += "\nbackup: {interval_seconds: 0}\n"
	}
	check(os.WriteFile(filepath.Join(dir, "goproxy.yml"), []byte(salttest.NoWait+text), 0o600))
	snapshot, err := source.Load(t.Context(), dir, os.Getenv, nil)
	check(err)
	table, err := proxy.NewTable(proxy.Module{Name: "wire", Functions: []proxy.Function{{
		Name: "use", Doc: "Ask the device.", Effect: proxy.Reads,
		Run: func(ctx context.Context, _ *proxy.Call, _ value.Bound) (any, error) { return true, w.Ping(ctx) },
	}}})
	check(err)
	rt, err := proxy.NewRuntime(table, []drivers.Driver{{Name: "wire", Syntax: eos.Driver().Syntax, New: func(drivers.Login) (drivers.Conn, error) { return w, nil }}}, snapshot)
	check(err)
	history := job.NewStore(snapshot.Config().StateDir, 0)
	s, err := New(t.Context(), Options{Runtime: rt, History: history, Getenv: os.Getenv})
	check(err)
	t.Cleanup(func() { check(errors.Join(s.Shutdown(context.Background()), rt.Close(), history.Close())) })
	s.Start()
	synctest.Wait()
	return s
}

// expectUse runs a job on d0, and requires its outcome within a time.
func expectUse(t *testing.T, s *Service, want job.Outcome, within time.Duration) {
	t.Helper()
	running, err := s.Submit(t.Context(), job.Spec{Request: proxy.Request{Function: "wire.use"}, Target: job.Target{IDs: []string{"d0"}}})
	if err != nil {
		t.Fatal(err)
	}
	if run := <-running.Results; run.Outcome != want || run.Duration > within {
		t.Fatalf("got %s after %s (%s), want %s within %s", run.Outcome, run.Duration, run.Error, want, within)
	}
}

func expectState(t *testing.T, s *Service, want proxy.HealthState) {
	t.Helper()
	if got := s.Runtime().Device("d0").Health(); got.State != want {
		t.Fatalf("the device is %s (%s), want %s", got.State, got.Error, want)
	}
}

func TestBackOffDoublesUpToItsCapWithJitter(t *testing.T) {
	for failures, longest := range map[int]time.Duration{0: time.Second, 1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 1 << 30: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 100 {
			delay := backOff(firstRetry, lastRetry, failures)
			if seen[delay] = true; delay < longest/2 || delay > longest {
				t.Fatalf("after %d failures: %s, want %s to %s", failures, delay, longest/2, longest)
			}
		}
		if len(seen) < 50 {
			t.Errorf("after %d failures: only %d different delays in 100", failures, len(seen))
		}
	}
}

func TestDeviceThatIsDownIsRetriedUntilItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{fault: errors.New("no route")}
		s := holdWire(t, w, 1, "")
		time.Sleep(2 * lastRetry)
		if tries := w.during(10 * lastRetry); tries < 10 || tries > 20 {
			t.Errorf("%d tries in ten minutes, want 10 to 20", tries)
		}
		w.set(nil, 0)
		time.Sleep(lastRetry)
		expectState(t, s, proxy.Up)
	})
}

func TestConnectionsAreMadeUnderTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{latency: slotTime / 10}
		s := holdWire(t, w, 20, "max_connecting: 3\n")
		time.Sleep(2 * slotTime)
		ready := s.Ready()
		w.mu.Lock()
		defer w.mu.Unlock()
		if !ready || w.mostAtOnce != 3 {
			t.Errorf("ready is %t after %d connections at once, want true and 3", ready, w.mostAtOnce)
		}
	})
}

func TestHungDevicesGiveUpTheirSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{latency: time.Hour}
		holdWire(t, w, 4, "max_connecting: 1\n")
		if others := w.during(4 * slotTime); others != 3 {
			t.Errorf("%d other devices were tried, want 3", others)
		}
	})
}

func TestKeepAliveFindsALostDevice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{}
		s := holdWire(t, w, 1, "proxy_keep_alive_interval: 1\n")
		if pings := w.during(6*time.Minute + time.Second); pings < 6 || pings > 8 {
			t.Errorf("%d keep-alives in six minutes, want 6 to 8", pings)
		}
		w.set(errors.New("no route"), 0)
		time.Sleep(time.Minute)
		expectState(t, s, proxy.Down)
	})
}

func TestKeepAliveCanBeTurnedOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{}
		holdWire(t, w, 1, "proxy_keep_alive: false\n")
		if pings := w.during(5 * time.Minute); pings != 0 {
			t.Errorf("%d keep-alives, want none", pings)
		}
	})
}

func TestKeepAlivesAndJobsShareOneConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{latency: 5 * time.Second}
		s := holdWire(t, w, 1, "")
		for range 100 {
			time.Sleep(7 * time.Second)
			expectUse(t, s, job.OK, 15*time.Second)
		}
		if w.during(0); w.mostAtOnce != 1 {
			t.Errorf("%d requests were under way at once", w.mostAtOnce)
		}
	})
}

func TestRefusedLoginIsNotRetriedInALoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{fault: drivers.ErrLogin}
		s := holdWire(t, w, 1, "")
		expectState(t, s, proxy.Refused)
		for range 20 {
			time.Sleep(time.Second)
			expectUse(t, s, job.Unreachable, 0)
		}
		if w.during(firstLoginRetry/2 - time.Minute); w.requests != 1 {
			t.Errorf("the login was tried %d times", w.requests)
		}
		w.set(nil, 0)
		if err := s.Reload(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		expectState(t, s, proxy.Up)
	})
}

func TestJobsFailFastUntilTheDeviceIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{fault: errors.New("no answer"), latency: time.Minute}
		s := holdWire(t, w, 1, "")
		expectUse(t, s, job.Unreachable, 10*time.Second)
		for range 30 {
			time.Sleep(7 * time.Second)
			expectUse(t, s, job.Unreachable, 2*time.Second)
		}
		w.set(errors.New("no route"), 0)
		time.Sleep(5 * time.Minute) // and the next retry is far off
		expectUse(t, s, job.Unreachable, 0)
		w.set(nil, 0)
		time.Sleep(time.Second)
		expectUse(t, s, job.OK, 0)
	})
}
