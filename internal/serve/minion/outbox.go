package minion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/queue"
	"goproxy/internal/salt/master"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

const (
	outboxKind, outboxVersion = "master-results", 1
	// outboxAge is how long a result is retried: as long as a master keeps its jobs.
	outboxAge, outboxPause = 24 * time.Hour, 10 * time.Second
)

// queuedReturn is a result that a master is yet to take. It is as the master gets it, and so may hold secrets.
type queuedReturn struct {
	Master string `json:"master"`
	Device string `json:"device"`
	// JID is the job's in the history.
	JID string `json:"jid"`
	// Load is the return, as msgpack.
	Load []byte `json:"load"`
	// IsPlaceholder is set for the return that stands in for a run under way, in case the process is killed.
	IsPlaceholder bool `json:"stand_in,omitempty"`
}

func (r queuedReturn) Size() int { return len(r.Load) }

type message = queue.Message[queuedReturn]

func (m *minion) newOutbox() *queue.Outbox[queuedReturn] {
	return queue.NewOutbox(queue.New[queuedReturn](m.Service.Runtime().Queues(), outboxKind, outboxVersion), queue.Sender[queuedReturn]{
		Send: m.resend, Report: m.reportUndelivered, MaxAge: outboxAge, MaxPause: outboxPause,
	})
}

func (m *minion) reportUndelivered(queued queuedReturn, err error) {
	m.Service.Report(queued.Device, fmt.Errorf("the master does not have the result of the job %s: %w", queued.JID, err))
}

func (j *masterJob) pack(id string, result *value.Dict) queuedReturn {
	load, err := wire.PackExact(result)
	if err != nil {
		load, _ = wire.PackExact(withoutReturn(result, err)) // the rest has arrived in one message
	}
	return queuedReturn{Master: j.Master(), Device: id, JID: j.jid, Load: load}
}

// store makes no result wait for another, or saltutil.find_job would. Only those of a device
// that the master has not asked for keep their order, since the master numbers them as they come.
func (j *masterJob) store(queued queuedReturn) *message {
	return j.outbox.Add(fmt.Sprintf("%q %q %q", queued.Master, queued.Device, text(j.Load, "jid")), queued)
}

// storePlaceholder queues the return that the master gets if this process is killed during a run.
func (j *masterJob) storePlaceholder(id string) *message {
	why := fmt.Sprintf("the outcome is unknown, since goproxy ended while the job ran; see 'goproxy jobs %s'", j.jid)
	queued := j.pack(id, j.result(slices.Repeat([]answer{answerOf(job.DeviceResult{Error: why})}, len(j.calls))))
	queued.IsPlaceholder = !j.isCompound // the history can give the result of one function
	return j.store(queued)
}

// deliver gives the master a result, in place of a placeholder that may be nil. It waits
// until the master has taken it, or else leaves it to the next process when ctx ends.
func (j *masterJob) deliver(ctx context.Context, id string, result *value.Dict, stored *message) {
	queued := j.pack(id, result)
	if stored == nil {
		stored = j.store(queued)
	} else {
		stored.Replace(queued)
	}
	if err := stored.Send(func() error { return sendOnce(ctx, j.Publication, id, result) }); err != nil {
		j.reportUndelivered(queued, err)
	}
	_, _ = parallel.Receive(ctx, stored.Done())
}

// resend retries a result that was queued, perhaps in another process.
func (m *minion) resend(ctx context.Context, queued queuedReturn) error {
	load, err := wire.Unpack(queued.Load)
	result, ok := load.(*value.Dict)
	if !ok {
		return errors.Join(err, queue.ErrRefused)
	}
	if queued.IsPlaceholder {
		runs, _ := m.Service.History().Runs(ctx, job.Filter{JID: queued.JID, Devices: []string{queued.Device}}) // or the placeholder goes
		if len(runs) == 1 && runs[0].Outcome.Ended() && runs[0].Outcome != job.Interrupted {
			result.Delete("out")
			(&masterJob{minion: m}).addAnswers(result, []answer{answerOf(runs[0])})
		}
	}
	return sendOnce(ctx, m.client.JobOf(queued.Master), queued.Device, result)
}

// sendOnce makes one attempt. A result that is too large gives way to an error.
func sendOnce(ctx context.Context, to master.Publication, id string, result *value.Dict) error {
	err := to.Return(ctx, id, result)
	if limit, tooLarge := errors.AsType[*value.LimitError](err); tooLarge {
		err = to.Return(ctx, id, withoutReturn(result, limit))
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, master.ErrFailed): // it may have put the result on its event bus first, and would each time
		return fmt.Errorf("%w; %w", err, queue.ErrRefused)
	}
	return fmt.Errorf("%w: %w", queue.ErrUnavailable, err)
}

func withoutReturn(result *value.Dict, why error) *value.Dict {
	result.Set("return", fmt.Sprintf("ERROR: the job has run, but its result cannot be returned: %v", why))
	result.Update(value.NewDict("retcode", codeError, "success", false, "out", "nested"))
	return result
}
