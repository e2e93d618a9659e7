package daemon

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/drivers"
	"goproxy/internal/job"
)

// These give a wire a config, which is its own stamp.

func (w *wire) Stamp(ctx context.Context) (string, error) {
	err := w.Ping(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	return "hostname wire\n" + w.lines + "end\n", err
}

func (w *wire) Config(ctx context.Context, _ drivers.Store) (string, error) { return w.Stamp(ctx) }

func (w *wire) Status(ctx context.Context) (drivers.Status, error) {
	return drivers.Status{}, w.Ping(ctx)
}

func (w *wire) edit(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines += line + "\n"
}

const watchByDefault = "backup: {}\n"

func TestAChangeIsStoredWithinAMinuteAndAnIdleDeviceCostsAKeepAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{}
		s := holdWire(t, w, 1, watchByDefault)
		for version := 1; version < 6; version++ {
			if got := s.monitorOf("d0").backupStatus(); got.Latest != version || got.Error != "" {
				t.Fatalf("got %+v, want version %d", got, version)
			}
			w.edit(fmt.Sprint("vlan ", version))
			time.Sleep(time.Minute)
		}
		// That is a keep-alive every 34 to 45 seconds, and the facts every ten minutes.
		if requests := w.during(time.Hour); requests < 80 || requests > 113 {
			t.Errorf("an idle hour took %d requests", requests)
		}
		held, stored := s.monitorOf("d0").backupStatus(), BackupStatusOf(s.Runtime().Backups("d0"))
		if time.Since(held.Checked) > time.Minute || time.Since(stored.Checked) > confirmEvery+time.Minute {
			t.Errorf("at %v it was last seen at %v, and by the record at %v", time.Now(), held.Checked, stored.Checked)
		}
		w.set(drivers.ErrLogin, 0)
		if requests := w.during(7 * time.Minute); requests != 1 {
			t.Errorf("a refused login was tried %d times", requests)
		}
	})
}

func TestABackupMakesWayForAJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{}
		s := holdWire(t, w, 1, watchByDefault)
		w.edit("vlan 2")
		w.set(nil, 5*time.Second)
		ended := make(chan error)
		go func() { _, err := s.Runtime().Device("d0").BackUp(t.Context()); ended <- err }()
		synctest.Wait()
		w.set(nil, 0)
		started := time.Now()
		expectUse(t, s, job.OK, time.Second)
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "a job comes first") || time.Since(started) > time.Second {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		time.Sleep(time.Minute)
		if got := s.monitorOf("d0").backupStatus(); got.Latest != 2 || got.Error != "" {
			t.Errorf("got %+v", got)
		}
	})
}
