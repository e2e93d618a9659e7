package netconfig_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/statedir"
	"goproxy/netconfig"
	"goproxy/value"
)

// lease holds until it is lost. It lets records be written even then, so that only the fence stops a write.
type lease struct {
	statedir.Dir
	epoch uint64
	turn  chan struct{}
	lost  atomic.Bool
	// step is called after each record has been written.
	step func()
}

func (l *lease) Epoch() uint64       { return l.epoch }
func (l *lease) Turn() chan struct{} { return l.turn }
func (l *lease) Holds() bool         { return !l.lost.Load() }

func (l *lease) Await(context.Context) error {
	if l.Holds() {
		return nil
	}
	return errors.New("another instance has it")
}

func (l *lease) Put(kind, key string, raw []byte) error {
	defer l.step()
	return l.Dir.Put(kind, key, raw)
}

// shared is a switch, and the records that its owners share.
type shared struct {
	*simulated.Switch
	t       *testing.T
	options *value.Dict
	records statedir.Dir
}

func share(t *testing.T, gnmi bool) shared {
	sw, err := simulated.New(simulated.Options{GNMI: gnmi})
	must(t, err)
	s := shared{Switch: sw, t: t, records: statedir.Dir(t.TempDir())}
	if gnmi {
		server, err := lab.ServeGNMI(sw, nil)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		s.options = value.NewDict("transport", "gnmi", "plaintext", true, "port", server.Port())
		return s
	}
	server, err := lab.Serve(sw, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	s.options = value.NewDict("transport", "http", "port", server.Port())
	return s
}

// owner begins a job under a new lease.
func (s shared) owner(epoch uint64) (*netconfig.Handle, *lease) { return s.ownerFor(job, epoch) }

func (s shared) ownerFor(job string, epoch uint64) (*netconfig.Handle, *lease) {
	conn, err := eos.Driver().New(drivers.Login{Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute, Options: s.options})
	must(s.t, err)
	l := &lease{Dir: s.records, epoch: epoch, turn: make(chan struct{}, 1), step: func() {}}
	options := netconfig.Options{Installation: "ours", Lease: l, Timeout: time.Minute, QueueTimeout: time.Minute}
	handle := netconfig.New(conn, eos.Driver().Syntax, options).Begin(job, func(string) {})
	s.t.Cleanup(handle.End)
	return handle, l
}

func (s shared) state() []string { return []string{s.Running(), s.Startup(), s.Timer()} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var writing = regexp.MustCompile(`^Set$|^write|^copy|^configure replace|\bcommit\b|^clear `)

func writes(request fault.Request) bool {
	return slices.ContainsFunc(request.Commands, writing.MatchString)
}

// write is a call that changes a switch, after an earlier change if it needs one.
type write struct {
	gnmi    bool
	earlier netconfig.Change
	call    func(ctx context.Context, h *netconfig.Handle, commitID string) error
}

func allWrites() map[string]write {
	apply := func(change netconfig.Change) func(context.Context, *netconfig.Handle, string) error {
		return func(ctx context.Context, h *netconfig.Handle, _ string) error {
			_, err := h.Apply(ctx, change)
			return err
		}
	}
	plain, timed := netconfig.Change{Text: "vlan 5"}, netconfig.Change{Text: "vlan 5", RevertAfter: time.Hour}
	return map[string]write{
		"commit":   {call: apply(plain)},
		"timer":    {call: apply(timed)},
		"Set":      {gnmi: true, call: apply(plain)},
		"confirm":  {earlier: timed, call: func(ctx context.Context, h *netconfig.Handle, id string) error { return h.Confirm(ctx, id) }},
		"revert":   {earlier: timed, call: func(ctx context.Context, h *netconfig.Handle, id string) error { return h.Revert(ctx, id) }},
		"rollback": {earlier: plain, call: func(ctx context.Context, h *netconfig.Handle, _ string) error { return h.Rollback(ctx, false) }},
		"held text": {call: func(ctx context.Context, h *netconfig.Handle, _ string) (err error) {
			if _, err = h.Hold(ctx, plain); err == nil {
				_, err = h.CommitHeld(ctx)
			}
			return err
		}},
		"command": {call: func(ctx context.Context, h *netconfig.Handle, _ string) error {
			_, err := h.Run(ctx, []string{"write memory"}, drivers.Text)
			return err
		}},
	}
}

// The lease is lost at the start, and then at each request and each record in turn, until the call gets through.
func TestNothingIsWrittenWithoutTheLease(t *testing.T) {
	for name, w := range allWrites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			step := int64(0)
			for w.isStoppedAt(t, step) {
				step++
			}
			if step == 0 {
				t.Error("it went ahead with no lease")
			}
		})
	}
}

func (w write) isStoppedAt(t *testing.T, last int64) bool {
	s := share(t, w.gnmi)
	var earlier netconfig.Result
	if w.earlier.Text != "" {
		former, _ := s.owner(1)
		var err error
		earlier, err = former.Apply(t.Context(), w.earlier)
		must(t, err)
	}
	before := s.state()
	handle, l := s.owner(2)
	var steps atomic.Int64
	var wrote atomic.Bool
	l.lost.Store(last == 0)
	l.step = func() { l.lost.Store(steps.Add(1) >= last) }
	s.Inject(func(request fault.Request) fault.Fault {
		if writes(request) || !cmp.Equal(before, s.state()) {
			wrote.Store(true)
		}
		if writes(request) && !l.Holds() {
			t.Errorf("lost at step %d, and then sent %q", last, request.Commands)
		}
		// An abort is a write only if it reverts, and one that is under way cannot be stopped.
		if earlier.CommitID != "" && l.Holds() && strings.HasSuffix(request.Commands[len(request.Commands)-1], "abort") {
			wrote.Store(true)
		}
		l.step()
		return fault.Fault{}
	})
	err := w.call(t.Context(), handle, earlier.CommitID)
	if s.Inject(nil); wrote.Load() {
		return false
	}
	if !errors.Is(err, netconfig.ErrNotOwner) || !handle.Fenced() {
		t.Fatalf("lost at step %d: %v, and Fenced is %t", last, err, handle.Fenced())
	}
	next, _ := s.owner(3)
	must(t, next.TakeOver(t.Context()))
	if diff := cmp.Diff(before, s.state()); diff != "" || len(s.Pending()) > 0 && s.Timer() == "" {
		t.Errorf("lost at step %d, which leaves the sessions %q and:\n%s", last, s.Pending(), diff)
	}
	return true
}

func TestTheNextOwnerSavesWhatAFormerOneMayNot(t *testing.T) {
	s := share(t, false)
	former, l := s.owner(1)
	s.Reject(func(command string) bool {
		return strings.HasPrefix(command, "write") || strings.HasPrefix(command, "copy")
	})
	s.Inject(func(request fault.Request) fault.Fault {
		if !writes(request) {
			return fault.Fault{}
		}
		if l.lost.Swap(true) {
			t.Errorf("sent %q with no lease", request.Commands)
		}
		return fault.Fault{Kind: fault.Drop, After: true}
	})
	if result, err := former.Apply(t.Context(), netconfig.Change{Text: "vlan 5"}); !result.Committed || !errors.Is(err, netconfig.ErrNotOwner) {
		t.Errorf("%+v, %v", result, err)
	}
	s.Inject(nil)
	s.Reject(nil)
	next, _ := s.owner(2)
	if must(t, next.TakeOver(t.Context())); !strings.Contains(s.Startup(), "vlan 5") || s.Commits() != 1 {
		t.Errorf("after %d commits:\n%s", s.Commits(), s.Startup())
	}
}

func TestReadingNeedsNoLease(t *testing.T) {
	handle, l := share(t, false).owner(1)
	l.lost.Store(true)
	_, err := handle.Run(t.Context(), []string{"show version"}, drivers.Text)
	must(t, err)
	if result, err := handle.ReadOnly().Preview(t.Context(), netconfig.Change{Text: "vlan 5"}); err != nil || !strings.Contains(result.Diff, "vlan 5") {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestANewOwnerAbortsOnlyOlderEpochs(t *testing.T) {
	s := share(t, false)
	first, _ := s.owner(1)
	_, err := first.Apply(t.Context(), netconfig.Change{Text: "vlan 4", RevertAfter: time.Hour})
	must(t, err)
	timed := s.Timer()
	ours := regexp.MustCompile(`^goproxy-(\w+)_1-`).FindStringSubmatch(timed)[1]
	_, err = s.Exec("configure session " + timed + " commit")
	must(t, err)
	open := func(owner string) string {
		name := fmt.Sprintf("goproxy-%s-%s-600", owner, netconfig.NewID(time.Now()))
		_, err := s.Exec("configure session "+name, "vlan 5")
		must(t, err)
		return name
	}
	open(ours + "_9")
	open(ours)
	want := []string{open(ours + "_100"), open(ours + "_11"), open("theirs_1")}
	handle, _ := s.owner(10)
	must(t, handle.TakeOver(t.Context()))
	if diff := cmp.Diff(want, s.Pending()); diff != "" {
		t.Error(diff)
	}
}

func TestTheDeviceRefusesAFormerOwnersLateCommit(t *testing.T) {
	s := share(t, false)
	former, l := s.owner(7)
	next, _ := s.owner(8)
	var overtake sync.Once
	s.Inject(func(request fault.Request) fault.Fault {
		if writes(request) {
			overtake.Do(func() {
				if open := s.Pending(); len(open) != 1 || !strings.Contains(open[0], "_7-") {
					t.Errorf("the sessions are %q", open)
				}
				l.lost.Store(true)
				if err := next.TakeOver(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		return fault.Fault{}
	})
	if result, err := former.Apply(t.Context(), netconfig.Change{Text: "vlan 5"}); err == nil || result.Committed || s.Commits() != 0 {
		t.Errorf("%+v, %v, after %d commits", result, err, s.Commits())
	}
	if _, err := next.Apply(t.Context(), netconfig.Change{Text: "vlan 6"}); err != nil || strings.Contains(s.Running(), "vlan 5") {
		t.Errorf("%v:\n%s", err, s.Running())
	}
}

// job is the id of every job of these tests.
const job = "20000101000000000000"
