package master_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/master"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 30 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// together runs subtests that mostly wait, more at a time than t.Parallel would.
func together[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	t.Parallel()
	var all sync.WaitGroup
	for name, c := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	all.Wait()
}

// everyProtocol runs a test against each kind of master, which has accepted sw1 and sw2.
func everyProtocol(t *testing.T, test func(*testing.T, *mastertest.Master)) {
	kinds := map[string]mastertest.Options{}
	for _, transport := range []wire.Transport{wire.ZeroMQ, wire.TCP} {
		for _, version := range []int{2, 3} {
			kinds[fmt.Sprint(transport, "-v", version)] = mastertest.Options{Transport: transport, Version: version}
		}
	}
	together(t, kinds, func(t *testing.T, options mastertest.Options) {
		m := mastertest.Start(t, options)
		m.Accept("sw1", "sw2")
		test(t, m)
	})
}

func openMaster(t *testing.T) *mastertest.Master {
	return mastertest.Start(t, mastertest.Options{AutoAccept: true})
}

// minion is a client for sw1 and sw2, and what it has heard.
type minion struct {
	*master.Client
	t        *testing.T
	jobs     chan master.Publication
	refusals chan error
}

// newMinion has keys, and beside them any files, given as names and texts.
func newMinion(t *testing.T, settings string, files ...string) *minion {
	t.Helper()
	dir := t.TempDir()
	mastertest.WriteKeys(t, filepath.Join(dir, "pki"))
	for i := 0; i < len(files); i += 2 {
		must(t, os.WriteFile(filepath.Join(dir, "pki", files[i]), []byte(files[i+1]), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(dir, "goproxy.yml"), []byte("state_dir: state\npki_dir: pki\nacceptance_wait_time: 0.1\n"+settings), 0o600))
	cfg, err := config.Load(dir, func(string) string { return "" }, nil)
	must(t, err)
	client, err := master.New(t.Context(), cfg)
	must(t, err)
	t.Cleanup(client.Close)
	client.SetIDs([]string{"sw1", "sw2"})
	return &minion{Client: client, t: t, jobs: make(chan master.Publication, 100), refusals: make(chan error, 100)}
}

func (m *minion) listen() *minion {
	var listening sync.WaitGroup
	m.t.Cleanup(listening.Wait)
	listening.Go(func() {
		m.Listen(m.t.Context(), master.Listener{
			Job: func(job master.Publication) { m.jobs <- job }, Refused: func(err error) { m.refusals <- err }, Changed: func(string, master.Status) {},
		})
	})
	return m
}

// join listens, and waits until all that the master publishes will arrive.
func join(t *testing.T, to *mastertest.Master, settings string) *minion {
	t.Helper()
	m := newMinion(t, to.Config()+settings).listen()
	m.awaitSubscription(to)
	return m
}

func (m *minion) awaitSubscription(to *mastertest.Master) {
	m.t.Helper()
	to.AwaitSubscribers(map[wire.Transport]int{wire.ZeroMQ: 1, wire.TCP: 2}[m.Settings().Transport])
	m.awaitState("sw1", master.Joined)
	m.awaitState("sw2", master.Joined)
}

func (m *minion) awaitState(id string, want master.State) master.Status {
	m.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		if status := m.Status(id); status.State == want {
			return status
		} else if time.Now().After(deadline) {
			m.t.Fatalf("%s is %+v, want %s", id, status, want)
		}
	}
}

func next[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	select {
	case v = <-from:
	case <-ctx.Done():
		t.Fatalf("no %T has come", v)
	}
	return v
}

// hears fails the test unless the next job is this one.
func (m *minion) hears(jid string) master.Publication {
	m.t.Helper()
	job := next(m.t, m.jobs)
	if job.Load.Get("jid") != jid {
		m.t.Fatalf("got the job %v, want %s", job.Load, jid)
	}
	return job
}
