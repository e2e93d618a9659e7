package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

type text string

func (t text) Size() int { return len(t) }

// receiver is a destination. It fails on texts that start with "bad", and refuses "never".
type receiver struct {
	mu       sync.Mutex
	fault    error
	got      []string
	attempts int
	reports  []string
}

func (r *receiver) take(_ context.Context, message text) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.attempts++; {
	case r.fault != nil:
		return r.fault
	case message == "never":
		return ErrRefused
	case strings.HasPrefix(string(message), "bad"):
		return errors.New("bad")
	}
	r.got = append(r.got, string(message))
	return nil
}

func (r *receiver) set(fault error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

func (r *receiver) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.attempts
}

func (r *receiver) want(t *testing.T, want string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.got, " "); got != want {
		t.Errorf("the receiver has %q, want %q", got, want)
	}
}

// process is one process's outbox on a folder.
type process struct {
	*Outbox[text]
	to *receiver
}

func (r *receiver) open(stateDir, configDir string) process {
	return process{NewOutbox(New[text](InFolder(stateDir, configDir), "results", 1), Sender[text]{
		Send: r.take, MaxAge: time.Hour, MaxPause: time.Minute,
		Report: func(message text, err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.reports = append(r.reports, fmt.Sprint(message, ": ", err))
		},
	}), r}
}

func (p process) send(messages ...text) (last error) {
	for _, message := range messages {
		last = p.Add("receiver", message).Send(func() error { return p.to.take(context.Background(), message) })
	}
	return last
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if files, _ := filepath.Glob(filepath.Join(dir, "results", "*")); len(files) > 0 {
		t.Errorf("%v are left", files)
	}
}

func TestAnOutageCostsOneAttemptAndKeepsTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dir := &receiver{fault: ErrUnavailable}, t.TempDir()
		p := r.open(dir, dir)
		stop := p.Start(t.Context())
		if err := p.send("1", "2", "never", "3"); !errors.Is(err, ErrKept) {
			t.Errorf("got %v", err)
		}
		if synctest.Wait(); r.count() != 1 {
			t.Errorf("%d attempts were made at once", r.count())
		}
		time.Sleep(10 * time.Minute)
		if r.set(nil); r.count() > 30 {
			t.Errorf("%d attempts were made in 10 minutes", r.count())
		}
		_ = p.send("4")
		time.Sleep(time.Minute)
		stop(t.Context())
		r.want(t, "1 2 3 4")
		if !slices.Equal(r.reports, []string{"never: it is not sent again"}) {
			t.Errorf("the reports are %q", r.reports)
		}
		wantEmpty(t, dir)
	})
}

func TestABadMessageHoldsUpNoOtherAndExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dir := &receiver{}, t.TempDir()
		p := r.open(dir, dir)
		stop := p.Start(t.Context())
		_ = p.send("bad1", "bad2", "1")
		synctest.Wait()
		r.want(t, "1")
		stop(t.Context())

		p = r.open(dir, dir)
		if err := p.send("2"); err != nil {
			t.Error(err)
		}
		r.want(t, "1 2")
		if left := p.Flush(t.Context()); left != 2 {
			t.Errorf("%d are left, want 2", left)
		}
		time.Sleep(2 * time.Hour)
		r.open(dir, dir).Flush(t.Context())
		if last := r.reports[len(r.reports)-1]; !strings.Contains(last, "it has waited for 1 hours") {
			t.Errorf("the last report is %q", last)
		}
		wantEmpty(t, dir)
	})
}

func TestMessagesBehindABadOneKeepTheirOrder(t *testing.T) {
	r, dir := &receiver{}, t.TempDir()
	p := r.open(dir, dir)
	_ = p.send("bad", "1", "2", "3")
	p.Flush(t.Context())
	r.want(t, "1 2 3")
}

func TestOnlyAnEndedProcessOfThisConfigurationIsAdopted(t *testing.T) {
	r, dir := &receiver{}, t.TempDir()
	killed := r.open(dir, dir)
	killed.Add("receiver", "1")
	r.open(dir, dir).Flush(t.Context())
	r.want(t, "")

	killed.queue.Close()
	r.open(dir, t.TempDir()).Flush(t.Context())
	r.want(t, "")

	var both sync.WaitGroup
	for range 4 {
		both.Go(func() { r.open(dir, dir).Flush(t.Context()) })
	}
	both.Wait()
	r.want(t, "1")
	wantEmpty(t, dir)
}

func TestWhatCannotBeStoredOrReadIsReported(t *testing.T) {
	r, dir := &receiver{fault: ErrUnavailable}, t.TempDir()
	file := filepath.Join(dir, "results", "1-a-GONE.json")
	if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	p := r.open(file, dir)
	if err := p.send("1"); !strings.Contains(fmt.Sprint(err), "cannot be stored") {
		t.Errorf("got %v", err)
	}
	p.Flush(t.Context())
	r.open(dir, dir).Flush(t.Context())
	if len(r.reports) < 2 || !strings.Contains(r.reports[len(r.reports)-2], "1: it could not be stored") {
		t.Errorf("the reports are %q", r.reports)
	}
	wantEmpty(t, dir)
}

func TestAFullOutboxSaysSo(t *testing.T) {
	r, dir := &receiver{fault: ErrUnavailable}, t.TempDir()
	p := r.open(dir, dir)
	p.count = MaxMessages - 1
	if first, second := p.send("1"), p.send("2"); !errors.Is(first, ErrKept) || errors.Is(second, ErrKept) || !strings.Contains(second.Error(), "not kept") {
		t.Errorf("got %v and %v", first, second)
	}
}

// Whatever the outages and restarts, each message arrives once and in order.
func TestNothingIsLostDoubledOrReordered(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 10).Draw(rt, "steps")
		synctest.Test(t, func(t *testing.T) {
			r, dir := &receiver{}, t.TempDir()
			p := r.open(dir, dir)
			stop := p.Start(t.Context())
			var sent []string
			for i, step := range steps {
				switch step {
				case 0:
					stop(t.Context())
					p = r.open(dir, dir)
					stop = p.Start(t.Context())
				case 1, 2, 3:
					r.set([]error{nil, ErrUnavailable, errors.New("broken")}[step-1])
					time.Sleep(time.Minute)
				}
				sent = append(sent, fmt.Sprint(i))
				_ = p.send(text(sent[i]))
				time.Sleep(time.Millisecond)
				synctest.Wait()
			}
			r.set(nil)
			time.Sleep(2 * time.Minute)
			stop(t.Context())
			r.want(t, strings.Join(sent, " "))
		})
	})
}

func FuzzParseKey(f *testing.F) {
	f.Add("17-ab-OWNER")
	f.Fuzz(func(t *testing.T, key string) {
		if ref, ok := parseKey(key); ok && ref.key() != key {
			t.Errorf("%q names the entry %q", key, ref.key())
		}
	})
}
