package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
)

// ownerTime is how long a run waits for a device that has no owner, and how long
// it is waited for while NATS does not answer.
const ownerTime = 45 * time.Second

// Dispatch has a device's owner make its run of a recorded job, and waits for it.
// If ctx ends the run is cancelled, and still waited for. A stored job's run may come
// back queued, with the reason as its error: it is then to be dispatched again.
func (h sharedHistory) Dispatch(ctx context.Context, part job.Spec, _ func() job.DeviceResult) job.DeviceResult {
	jid, device := part.PartOf, part.Device()
	w := &wait{sharedHistory: h, part: part, jid: jid, device: device, results: make(chan *nats.Msg, 1), lastOwned: time.Now(), lastAnswer: time.Now()}
	subscription, err := h.conn.ChanSubscribe(h.topic("result", jid, device), w.results)
	if err == nil {
		defer subscription.Unsubscribe() //nolint:errcheck // it fails only if the connection has closed
		err = w.post(ctx)
	}
	w.giveUp = err
	return w.await(ctx).fill(part.Result())
}

// wait is the wait for one run.
type wait struct {
	sharedHistory
	part        job.Spec
	jid, device string
	results     chan *nats.Msg
	// giveUp is why the run is not to be started, if that is so.
	giveUp error
	// lastOwned is when the device last had an owner, and lastAnswer when NATS last answered.
	lastOwned, lastAnswer time.Time
}

func (w *wait) post(ctx context.Context) error {
	t, err := w.part.Encode()
	if err != nil {
		return err
	}
	ctx, cancel := withOutageTimeout(ctx)
	defer cancel()
	return w.tasks.put(ctx, taskKey(w.jid, w.device), t)
}

func (w *wait) await(ctx context.Context) runRecord {
	lasting, cancelled := context.WithoutCancel(ctx), ctx.Done()
	poll := time.NewTicker(heartbeat)
	defer poll.Stop()
	for {
		if w.giveUp == nil || cancelled == nil {
			select {
			case message := <-w.results:
				if r, ok := w.read(message); ok {
					return r
				}
			case <-cancelled:
				w.giveUp, cancelled = context.Cause(ctx), nil
			case <-poll.C:
			}
		} else {
			cancelled = nil
		}
		if w.part.Stored && errors.Is(w.giveUp, job.ErrStopping) { // its owner goes on, and another instance waits for it
			return runRecord{Outcome: job.Queued, Error: w.giveUp.Error()}
		}
		switch r, err := w.poll(lasting); {
		case errors.Is(err, errDeferred):
			return runRecord{Outcome: job.Queued, Error: w.giveUp.Error()}
		case err == nil && r.Outcome.Ended():
			return w.fullResult(r)
		case err == nil:
			w.lastAnswer = time.Now()
		case time.Since(w.lastAnswer) <= ownerTime && !w.conn.IsClosed():
		case w.part.Stored:
			return runRecord{Outcome: job.Queued, Error: err.Error()}
		default:
			why := fmt.Sprintf("the outcome is unknown, since contact with the cluster was lost (%v); see 'goproxy jobs %s' before you run it again", err, w.jid)
			return runRecord{Outcome: job.Interrupted, Started: time.Now(), Error: why}
		}
	}
}

func (w *wait) read(message *nats.Msg) (r runRecord, ok bool) {
	return r, w.open(message.Subject, message.Data, &r) == nil
}

// fullResult prefers the result as the owner sends it, just after it has stored a masked one.
func (w *wait) fullResult(stored runRecord) runRecord {
	if stored.Session == "" || stored.Outcome == job.Interrupted {
		return stored
	}
	select {
	case message := <-w.results:
		if r, ok := w.read(message); ok {
			return r
		}
	case <-time.After(requestTime):
	}
	stored.Notes = append(stored.Notes, "this result comes from the job history, which masks whatever may be a secret")
	return stored
}

// poll returns the run's record, and acts on a reason to give up.
func (w *wait) poll(ctx context.Context) (runRecord, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTime)
	defer cancel()
	r, err := w.readRun(ctx, w.jid, w.device)
	if err == nil && r.Outcome == job.Queued && w.giveUp == nil {
		w.giveUp, err = w.whyNotStarting(ctx)
	}
	switch {
	case err != nil || w.giveUp == nil:
		return r, err
	case r.Outcome == job.Queued && w.part.Retried:
		return r, errDeferred
	case r.Outcome == job.Queued:
		outcome := job.Skipped
		if errors.Is(w.giveUp, errUnowned) {
			outcome = job.Unreachable
		}
		return w.endUnclaimed(ctx, w.jid, w.device, outcome, "not started: "+w.giveUp.Error())
	case r.Outcome == job.Running:
		return r, w.publish(w.topic("cancel"), cancellation{JID: w.jid, Device: w.device})
	}
	return r, nil
}

var errDeferred = errors.New("the run is left for another attempt")

var errUnowned = errors.New("no instance of the cluster owns the device; 'goproxy status' lists those that have an owner")

// whyNotStarting returns why a queued run will not be started, if that is so.
func (w *wait) whyNotStarting(ctx context.Context) (why, err error) {
	if free, _, err := w.isFree(ctx, leaseKey(w.device)); err != nil {
		return nil, err
	} else if !free {
		w.lastOwned = time.Now()
	}
	if time.Since(w.lastOwned) > ownerTime {
		return errUnowned, nil
	}
	revision, err := w.tasks.get(ctx, taskKey(w.jid, w.device), new(task))
	if err == nil && revision == 0 { // or the run has just ended, which endUnclaimed then finds
		why = fmt.Errorf("it has waited for longer than %s", taskLife)
	}
	return why, err
}

// cancellation ends a job on one device, or without one on all.
type cancellation struct {
	JID    string `json:"jid"`
	Device string `json:"device,omitempty"`
}

// Cancel ends a job on every instance, and reports whether it had not ended.
func (h sharedHistory) Cancel(jid string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), queryTime)
	defer cancel()
	unended, _ := h.Runs(ctx, job.Filter{JID: jid, Outcomes: []job.Outcome{job.Queued, job.Running}})
	tell := func() error { return h.publish(h.topic("cancel"), cancellation{JID: jid}) }
	_ = tell() // the second time counts, which also reaches the runs that start meanwhile
	// A command that has taken the job hears no message, and nor does a device's next owner.
	errs := parallel.Map(unended, atOnce, func(run job.DeviceResult) (err error) {
		if run.Outcome == job.Queued {
			_, err = h.endUnclaimed(ctx, jid, run.Device, job.Skipped, "not started: "+job.ErrCancelled.Error())
		}
		return err
	})
	return errors.Join(cmp.Or(errs...), tell()) == nil && len(unended) > 0
}
