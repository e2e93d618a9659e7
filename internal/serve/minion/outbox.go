package minion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/queue"
	"goproxy/internal/salt/master"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

const (
	outboxKind, outboxVersion = "master-results", 1
	// outboxAge is how long a result is offered: as long as a master keeps its jobs.
	outboxAge, outboxPause = 24 * time.Hour, 10 * time.Second
)

// owedResult is a result that a master is yet to take. It is as the master gets it, and so may hold secrets.
type owedResult struct {
	Master string `json:"master"`
	Device string `json:"device"`
	// JID is the job's in the history.
	JID string `json:"jid"`
	// Load is the return, as msgpack.
	Load []byte `json:"load"`
	// IsStandIn is set for the return that stands in for a run under way, in case the process is killed.
	IsStandIn bool `json:"stand_in,omitempty"`
}

func (r owedResult) Size() int { return len(r.Load) }

type message = queue.Message[owedResult]

func (m *minion) newOutbox() *queue.Outbox[owedResult] {
	return queue.NewOutbox(queue.New[owedResult](m.Service.Runtime().Queues(), outboxKind, outboxVersion), queue.Sender[owedResult]{
		Send: m.resend, Report: m.reportOwed, MaxAge: outboxAge, MaxPause: outboxPause,
	})
}

func (m *minion) reportOwed(owed owedResult, err error) {
	m.Service.Report(owed.Device, fmt.Errorf("the master does not have the result of the job %s: %w", owed.JID, err))
}

func (j *masterJob) owed(id string, result *value.Dict) owedResult {
	load, err := wire.PackExact(result)
	if err != nil {
		load, _ = wire.PackExact(withoutReturn(result, err)) // the rest has arrived in one message
	}
	return owedResult{Master: j.Master(), Device: id, JID: j.jid, Load: load}
}

// store makes no result wait for another, or saltutil.find_job would. Only those of a device
// that the master has not asked for keep their order, since the master numbers them as they come.
func (j *masterJob) store(owed owedResult) *message {
	return j.outbox.Add(fmt.Sprintf("%q %q %q", owed.Master, owed.Device, text(j.Load, "jid")), owed)
}

// storeStandIn stores what the master is told of a run that is starting, should this process be killed.
func (j *masterJob) storeStandIn(id string) *message {
	why := fmt.Sprintf("the outcome is unknown, since goproxy ended while the job ran; see 'goproxy jobs %s'", j.jid)
	owed := j.owed(id, j.result(slices.Repeat([]answer{answerOf(job.DeviceResult{Error: why})}, len(j.calls))))
	owed.IsStandIn = !j.isCompound // the history can give the result of one function
	return j.store(owed)
}

// deliver gives the master a result, in place of a stand-in that may be nil. It waits
// until the master has taken it, or else leaves it to the next process when ctx ends.
func (j *masterJob) deliver(ctx context.Context, id string, result *value.Dict, stored *message) {
	owed := j.owed(id, result)
	if stored == nil {
		stored = j.store(owed)
	} else {
		stored.Replace(owed)
	}
	if err := stored.Send(func() error { return offer(ctx, j.Publication, id, result) }); err != nil {
		j.reportOwed(owed, err)
	}
	select {
	case <-stored.Done():
	case <-ctx.Done():
	}
}

// resend offers a result that has waited, perhaps in another process.
func (m *minion) resend(ctx context.Context, owed owedResult) error {
	load, err := wire.Unpack(owed.Load)
	result, ok := load.(*value.Dict)
	if !ok {
		return errors.Join(err, queue.ErrRefused)
	}
	if owed.IsStandIn {
		runs, _ := m.Service.History().Runs(ctx, job.Filter{JID: owed.JID, Devices: []string{owed.Device}}) // or the stand-in goes
		if len(runs) == 1 && runs[0].Outcome.Ended() && runs[0].Outcome != job.Interrupted {
			result.Delete("out")
			(&masterJob{minion: m}).addAnswers(result, []answer{answerOf(runs[0])})
		}
	}
	return offer(ctx, m.client.JobOf(owed.Master), owed.Device, result)
}

// offer makes one attempt. A result that is too large gives way to an error.
func offer(ctx context.Context, to master.Publication, id string, result *value.Dict) error {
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
