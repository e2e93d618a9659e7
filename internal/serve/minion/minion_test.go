package minion_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/modules/saltutil"
	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/wire"
	"goproxy/internal/serve/minion"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is the minion sw1, which has no device, and its master.
type rig struct {
	*mastertest.Master
	t *testing.T
	// waiting gets a value from each probe.wait, which then lasts until it is cancelled.
	waiting chan struct{}
	reports chan string
	stop    func(context.Context)
}

func (r *rig) probes() proxy.Module {
	return proxy.Module{Name: "probe", Functions: []proxy.Function{{
		Name: "pair", Doc: "Return both arguments.", Effect: proxy.Reads,
		Params: value.Params{value.Required("first"), value.Optional("second", nil)},
		Run: func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
			return value.NewList(args.Get("first"), args.Get("second")), nil
		},
	}, {
		Name: "wait", Doc: "Wait to be cancelled.", Effect: proxy.Reads,
		Run: func(ctx context.Context, _ *proxy.Call, _ value.Bound) (any, error) {
			r.waiting <- struct{}{}
			<-ctx.Done()
			return nil, context.Cause(ctx)
		},
	}, {
		Name: "huge", Doc: "Return more than a message holds.", Effect: proxy.Reads, Traits: proxy.Standalone,
		Run: func(context.Context, *proxy.Call, value.Bound) (any, error) {
			part := strings.Repeat("x", wire.MaxMessage/4+1)
			return value.NewList(part, part, part, part), nil
		},
	}}}
}

func newRig(t *testing.T, settings string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{Master: mastertest.Start(t, mastertest.Options{AutoAccept: true}), t: t, waiting: make(chan struct{}, 10), reports: make(chan string, 100)}
	dir, getenv := t.TempDir(), func(string) string { return "" }
	mastertest.WriteKeys(t, filepath.Join(dir, "pki"))
	must(t, os.WriteFile(filepath.Join(dir, "goproxy.yml"), []byte("state_dir: state\nlock_dir: locks\npki_dir: pki\n"+salttest.NoWait+r.Config()+settings), 0o600))
	snapshot, err := source.Load(t.Context(), dir, getenv, nil)
	must(t, err)
	snapshot, err = snapshot.Join(t.Context())
	must(t, err)
	table, err := proxy.NewTable(r.probes(), saltutil.Module())
	must(t, err)
	rt, err := proxy.NewRuntime(table, nil, snapshot)
	must(t, err)
	history := job.NewStore(snapshot.Config().StateDir, 0)
	service, err := daemon.New(t.Context(), daemon.Options{
		Runtime: rt, History: history, Target: job.Target{IDs: []string{"sw1"}}, Getenv: getenv,
		Observe: func(event daemon.Event) {
			if event.Error != "" {
				r.reports <- event.Error
			}
		},
	})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	_, shutdown := minion.Start(ctx, minion.Options{Service: service})
	service.Start()
	var once sync.Once
	r.stop = func(ctx context.Context) {
		once.Do(func() {
			cancel()
			_ = service.Shutdown(ctx) // which says so if it has had to cancel jobs
			shutdown(ctx)
		})
	}
	t.Cleanup(func() {
		r.stop(t.Context())
		must(t, rt.Close())
		must(t, history.Close())
	})
	r.AwaitEvent("salt/minion/sw1/start")
	r.AwaitSubscribers(1)
	return r
}

func (r *rig) send(pairs ...any) string {
	return r.Send(r.Seal(value.NewDict(append(pairs, "tgt", "sw1")...)))
}

// returns checks the text of some fields of a job's return, given as names and parts of texts.
func (r *rig) returns(jid string, want ...string) {
	r.t.Helper()
	load := r.AwaitReturn(jid, "sw1")
	for i := 0; i < len(want); i += 2 {
		if got := value.Str(load.Get(want[i])); !strings.Contains(got, want[i+1]) {
			r.t.Errorf("%s is %.200s, want %s", want[i], got, want[i+1])
		}
	}
}

func (r *rig) awaitReport(text string) {
	r.t.Helper()
	for deadline := time.After(30 * time.Second); ; {
		select {
		case report := <-r.reports:
			if strings.Contains(report, text) {
				return
			}
		case <-deadline:
			r.t.Fatalf("nothing with %q was reported", text)
		}
	}
}

func TestArgumentsKeepTheirTypes(t *testing.T) {
	r := newRig(t, "")
	for want, args := range map[string][]any{
		"['010', 'True']":   {"010", "True"},
		"[{10: 'a'}, None]": {value.NewDict(10, "a")},
		"[1, 'a=b']":        {mastertest.Keywords("second", "a=b"), 1},
		"['a == b', True]":  {"a == b", "second=True"},
	} {
		r.returns(r.Publish("sw1", "probe.pair", args...), "return", want, "retcode", "0")
	}
	r.returns(r.send("fun", "probe.pair", "arg", value.NewList(1), "user", "ops", "metadata", value.NewDict("ticket", 7)),
		"user", "ops", "metadata", "{'ticket': 7}", "fun_args", "[1]")
}

func TestCompoundResultsCanBeInOrder(t *testing.T) {
	r := newRig(t, "multifunc_ordered: true\n")
	jid := r.send("fun", value.NewList("probe.pair", "probe.pair"), "arg", value.NewList(value.NewList(1), value.NewList(2)))
	r.returns(jid, "return", "[[1, None], [2, None]]", "retcode", "[0, 0]")
}

func TestAMalformedJobIsRefused(t *testing.T) {
	r := newRig(t, "")
	for why, load := range map[string][]any{
		"no jid":                  {"fun", "probe.pair", "jid", nil},
		"not a list":              {"fun", "probe.pair", "arg", "text"},
		"2 functions and 1 lists": {"fun", value.NewList("probe.pair", "probe.wait"), "arg", value.NewList(value.NewList())},
		"0 functions":             {"fun", value.NewList()},
	} {
		r.send(load...)
		r.awaitReport(why)
	}
	r.returns(r.Publish("sw1", "probe.pair", 1), "retcode", "0")
	if returns := r.Requests("_return"); len(returns) != 1 {
		t.Errorf("got the returns %v, want only the last job's", returns)
	}
}

func TestACancelledCompoundJobGoesNoFurther(t *testing.T) {
	r := newRig(t, "")
	jid := r.send("fun", value.NewList("probe.wait", "probe.pair"), "arg", value.NewList(value.NewList(), value.NewList(1)))
	<-r.waiting
	r.returns(r.Publish("sw1", "saltutil.kill_job", jid), "return", "Signal 9 sent")
	r.returns(jid, "retcode", "{'probe.wait': 1, 'probe.pair': 1}", "return", "not started")
}

func TestAJobIsRunningUntilTheMasterHasItsResult(t *testing.T) {
	r := newRig(t, "")
	r.Inject(func(request mastertest.Request) mastertest.Fault {
		if request.Load.Get("fun") == "probe.pair" {
			return mastertest.Drop
		}
		return mastertest.None
	})
	jid := r.Publish("sw1", "probe.pair", 1)
	r.AwaitRequests("_return", 2)
	r.returns(r.Publish("sw1", "saltutil.find_job", jid), "return", jid)
	r.Inject(nil)
	r.stop(t.Context())
	if returns := r.Returns(jid); len(returns) != 1 {
		t.Errorf("on stopping the master has %v, want one return", returns)
	}
}

func TestAResultThatIsLostIsReported(t *testing.T) {
	r := newRig(t, "")
	r.Break("_return", mastertest.Fail)
	r.awaitReport("does not have the result of the job " + r.Publish("sw1", "probe.pair", 1))
	if returns := r.Requests("_return"); len(returns) != 1 {
		t.Errorf("a master that fails was sent %d returns, want 1", len(returns))
	}

	r.Break("_return", mastertest.Stall)
	jid := r.Publish("sw1", "probe.pair", 1)
	r.AwaitRequests("_return", 2)
	ended, end := context.WithCancel(t.Context())
	end()
	r.stop(ended)
	r.awaitReport("does not have the result of the job " + jid)
}

func TestAResultThatIsTooLargeBecomesAnError(t *testing.T) {
	r := newRig(t, "")
	r.returns(r.Publish("sw1", "probe.huge"), "return", "the job has run, but its result cannot be returned", "retcode", "1")
}
