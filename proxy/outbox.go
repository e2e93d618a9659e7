package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"goproxy/internal/queue"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

const (
	outboxKind, outboxVersion = "returner-results", 1
	// outboxAge is how long a result is offered to a returner, and outboxPause the longest wait between two attempts.
	outboxAge, outboxPause = 7 * 24 * time.Hour, 30 * time.Second
)

// owedResult is a masked result that a returner is yet to take.
type owedResult struct {
	Returner string `json:"returner"`
	JID      string `json:"jid"`
	Device   string `json:"device"`
	Function string `json:"function"`
	User     string `json:"user,omitempty"`
	DryRun   bool   `json:"test,omitempty"`
	// Data is the arguments, the keywords and the function's result, as msgpack, which keeps their types.
	Data []byte `json:"data"`
	// Failed is set if the function has reported a failure, and Error if it has no result.
	Failed bool   `json:"failed,omitempty"`
	Error  string `json:"error,omitempty"`
}

func owedTo(returner string, result Result) owedResult {
	owed := owedResult{
		Returner: returner, JID: result.JID, Device: result.Device, Function: result.Function, User: result.User,
		DryRun: result.DryRun, Failed: result.Err != nil,
	}
	if !result.HasValue() {
		owed.Error, result.Value = result.Err.Error(), nil
	}
	var err error
	if owed.Data, err = wire.PackExact(value.NewList(value.ListOf(result.Args.Positional), result.Args.Keywords.Copy(), result.Value)); err != nil {
		owed.Error = fmt.Sprintf("%s ran, but its result could not be kept: %v", result.Function, err)
	}
	return owed
}

func (r owedResult) Size() int { return len(r.Data) + len(r.Error) }

func (r owedResult) result() Result {
	result := Result{Request: Request{JID: r.JID, Function: r.Function, User: r.User}, Device: r.Device, DryRun: r.DryRun}
	data, _ := wire.Unpack(r.Data) // without any, there is an Error
	if parts, _ := value.Items(data); len(parts) == 3 {
		result.Args.Positional, _ = value.Items(parts[0])
		result.Args.Keywords, _ = parts[1].(*value.Dict)
		result.Value = parts[2]
	}
	if r.Error != "" {
		result.Err = errors.New(r.Error)
	} else if r.Failed {
		result.Err = ErrFailed
	}
	return result
}

// hostQueues are made at their first use, since [Host.Share] decides where they are.
type hostQueues struct {
	once   sync.Once
	store  queue.Store
	outbox *queue.Outbox[owedResult]
}

// Queues returns where the work that this host has accepted is kept.
func (h *Host) Queues() queue.Store {
	q := &h.queues
	q.once.Do(func() {
		if h.cluster != nil {
			q.store = h.cluster.Queues()
		}
		if cfg := h.Snapshot().config; q.store == nil {
			q.store = queue.InFolder(cfg.StateDir, cfg.Dir)
		}
		q.outbox = queue.NewOutbox(queue.New[owedResult](q.store, outboxKind, outboxVersion), queue.Sender[owedResult]{
			Send: h.resend, Report: logOwed, MaxAge: outboxAge, MaxPause: outboxPause,
		})
	})
	return q.store
}

func (h *Host) outbox() *queue.Outbox[owedResult] {
	h.Queues()
	return h.queues.outbox
}

// RetryReturners is [queue.Outbox.Start] for the results that returners have not taken.
func (h *Host) RetryReturners(ctx context.Context) (stop func(context.Context)) {
	return h.outbox().Start(ctx)
}

// FlushReturners is [queue.Outbox.Flush] for those results, at the end of a command whose
// job had a mode. A dry run leaves alone the returners that may write. Report hears of each failure.
func (h *Host) FlushReturners(ctx context.Context, mode Mode, report func(error)) (left int) {
	outbox := h.outbox()
	mayWrite := fmt.Errorf("%w in a dry run", ErrUnavailable)
	outbox.Report = func(owed owedResult, err error) {
		if !errors.Is(err, mayWrite) {
			report(owed.describe(err))
		}
	}
	outbox.Send = func(ctx context.Context, owed owedResult) error {
		if mode != Real && h.table.returners[owed.Returner].Effect != Reads {
			return mayWrite
		}
		return h.resend(ctx, owed)
	}
	return outbox.Flush(ctx)
}

func (r owedResult) describe(err error) error {
	if r.Returner == "" {
		return fmt.Errorf("a result that waits for a returner: %w", err)
	}
	return fmt.Errorf("the returner '%s' does not have %s's result of the job %s: %w", r.Returner, r.Device, r.JID, err)
}

func logOwed(owed owedResult, err error) { slog.Warn(owed.describe(err).Error()) }

// resend offers a result that has waited, under the present configuration.
func (h *Host) resend(ctx context.Context, owed owedResult) (err error) {
	defer contain(&err)
	snapshot := h.Snapshot()
	o, err := h.outlet(snapshot.config, owed.Returner)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	job := (&Proxy{id: owed.Device, host: h}).newJob(snapshot, Offline)
	if job.jid = owed.JID; o.RunInJob != nil {
		job.standAlone()
		_ = job.prepare(ctx, askGrains) // a returner also hears of jobs whose pillar is broken
		job.mode, job.readOnly, job.opts = Real, false, nil
	}
	return o.tell(ctx, job, owed.result())
}
