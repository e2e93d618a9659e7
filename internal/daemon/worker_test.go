package daemon

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/drivers"
	"goproxy/internal/job"
	"goproxy/proxy"
)

func enqueueUse(t *testing.T, s *Service) (Receipt, error) {
	return s.Enqueue(t.Context(), job.Spec{Request: proxy.Request{Function: "wire.use"}}, "", Choice{Among: []string{"d0"}})
}

func wantOutcome(t *testing.T, s *Service, taken Receipt, want job.Outcome) {
	t.Helper()
	runs, err := s.History().Runs(t.Context(), job.Filter{JID: taken.JID})
	if err != nil || len(runs) != 1 || runs[0].Outcome != want {
		t.Fatalf("got %+v and %v, want a run that is %s", runs, err, want)
	}
}

func TestAStoredJobWaitsAnHourForItsDevice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{fault: errors.New("no route")}
		s := holdWire(t, w, 1, "max_jobs: 2")
		first, _ := enqueueUse(t, s)
		time.Sleep(retryTime - time.Minute)
		second, _ := enqueueUse(t, s)
		if _, err := enqueueUse(t, s); !errors.Is(err, ErrQueueFull) {
			t.Errorf("a job beyond max_jobs got %v", err)
		}
		wantOutcome(t, s, first, job.Queued)
		time.Sleep(2 * time.Minute)
		wantOutcome(t, s, first, job.Unreachable)
		wantOutcome(t, s, second, job.Queued)

		w.set(nil, 0)
		time.Sleep(time.Minute)
		if wantOutcome(t, s, second, job.OK); s.Unfinished() != 0 {
			t.Errorf("%d jobs are unfinished", s.Unfinished())
		}
	})
}

func TestAStoredJobDoesNotRepeatARefusedLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &wire{fault: drivers.ErrLogin}
		s := holdWire(t, w, 1, "")
		taken, _ := enqueueUse(t, s)
		if requests := w.during(7 * time.Minute); requests > 0 {
			t.Errorf("the login was tried %d more times", requests)
		}
		w.set(nil, 0)
		time.Sleep(10 * time.Minute)
		wantOutcome(t, s, taken, job.OK)
	})
}
