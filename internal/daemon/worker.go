package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/source"
	"goproxy/proxy"
)

const (
	// retryTime is how long a stored job waits for a device that is not up. Its last attempt is then final.
	retryTime = time.Hour
	// The attempts come at growing intervals between these.
	firstAttempt, lastAttempt = time.Second, 30 * time.Second
	// progressEvery is how often the other instances are told which devices a job is done with.
	progressEvery = time.Second
)

// worker runs one stored job to its end. It hands the runner the devices whose turn has come, in passes.
type worker struct {
	*Service
	// ctx ends when the job is cancelled, or the service stops.
	ctx      context.Context
	entry    *entry
	job      storedJob
	deadline time.Time
	devices  int // how many the job had when this process took it up

	hasKey   bool
	repeatOf string // the job that has turned out to have the same key

	failed     []string        // the devices that had failed before the first pass
	deferred   map[string]bool // the devices that have been tried, and were not up
	hasSkipped bool
	hasBegun   bool // an earlier process may have changed a device
}

func (w *worker) announce(kind EventKind) {
	w.publish(Event{Kind: kind, JID: w.job.JID, Function: w.job.Function, User: w.job.User, Devices: w.devices})
}

// claimKey makes sure that the job's key is on record. It reports false if the store has failed.
func (w *worker) claimKey() bool {
	if !w.hasKey {
		first, err := w.repeats.remember(w.job.Key, w.job.JID)
		if w.hasKey = err == nil; w.hasKey && first != w.job.JID {
			w.repeatOf = first
		}
	}
	return w.hasKey
}

// retry repeats a step until it succeeds, and reports false if ctx ends first.
func retry(ctx context.Context, step func() bool) bool {
	for failures := 1; !step(); failures++ {
		if parallel.Sleep(ctx, backOff(firstAttempt, lastAttempt, failures)) != nil {
			return false
		}
	}
	return true
}

// resume is run for a job that another process had begun.
func (w *worker) resume() {
	w.announce(JobStarted)
	var (
		runs []job.DeviceResult
		err  error
	)
	retry(w.ctx, func() bool { runs, err = w.History().Runs(w.ctx, job.Filter{JID: w.job.JID}); return err == nil })
	var lastChange time.Time
	for _, run := range runs {
		w.hasBegun = w.hasBegun || run.Outcome != job.Queued && run.Outcome != job.Skipped
		if run.Outcome.Ended() {
			w.backlog.ended(w.entry, run.Device)
		}
		if run.Outcome.Ended() && !run.Outcome.Succeeded() && !strings.HasSuffix(run.Error, errNoMatch.Error()) {
			w.failed = append(w.failed, run.Device)
		}
		if end := run.Started.Add(run.Duration); run.Outcome == job.Changed && end.After(lastChange) {
			lastChange = end
		}
	}
	if w.hasSkipped = true; w.entry.ref.Age() > job.StoredLife { // the former process may have left skipped runs unrecorded
		w.conclude(fmt.Errorf("no daemon took the job up within %.0f days", job.StoredLife.Hours()/24))
		return
	}
	_ = parallel.Sleep(w.ctx, time.Until(lastChange.Add(w.job.Pause)))
	w.run()
}

func (w *worker) run() {
	function, _ := w.Runtime().Table().Entry(proxy.FunctionKind, w.job.Function) // an unknown one is refused later
	if retry(w.ctx, w.claimKey); w.repeatOf != "" {
		w.conclude(fmt.Errorf("it repeats the job %s", w.repeatOf))
		return
	}
	var spec job.Spec
	err := w.makeOpenChoice()
	if err == nil {
		spec, err = w.job.spec().WithDefaults(function).After(w.failed)
	}
	if err == nil {
		err = w.makePasses(spec)
	}
	w.conclude(err)
}

// makePasses returns why some runs will not be made, if that is so.
func (w *worker) makePasses(spec job.Spec) error {
	// To a roll-out that stops on failures, a device that is down is one. It is not changed later, outside its wave.
	isRollOut := spec.StopsOnFailure() && len(w.job.Devices)+len(w.failed) > 1
	w.deferred = map[string]bool{}
	var retryAt time.Time
	for failures := 0; len(w.save().Devices) > 0; {
		devices := w.awaitTurn(isRollOut, retryAt)
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		isLast := time.Now().After(w.deadline)
		spec.Retried = !isRollOut && !isLast
		var err error
		if isRollOut && !w.hasBegun && spec.LoadsTree(w.Runtime().Table()) {
			spec.Expect, err = w.storeRevision()
		}
		if err == nil {
			err = w.pass(spec, devices)
		}
		switch {
		case w.ctx.Err() != nil:
			return context.Cause(w.ctx)
		case w.hasBegun && errors.Is(err, source.ErrDiffers):
			return errors.New("the tree has changed since the roll-out's first wave; start it again")
		case err != nil && isLast:
			return err
		case err != nil:
			for _, id := range devices {
				w.deferDevice(id, err.Error())
			}
		}
		if w.startRetrying(); slices.ContainsFunc(devices, func(id string) bool { return w.deferred[id] }) {
			failures++
			retryAt = time.Now().Add(backOff(firstAttempt, lastAttempt, failures))
		}
	}
	return nil
}

// storeRevision stores the tree's digests with a roll-out that is about to begin, so that no process resumes it on another tree.
func (w *worker) storeRevision() (source.Digests, error) {
	snapshot, err := w.Runtime().Refresh(w.ctx)
	if err == nil {
		err = snapshot.Outage() // its first wave would fail, and not be tried again
	}
	if err != nil {
		return source.Digests{}, err
	}
	w.job.Expect.Parts = snapshot.TreeDigests()
	return w.job.Expect, w.stored.Entry(w.entry.ref).Write(w.job)
}

// awaitTurn returns the devices for the next pass. Those that have been deferred come back at retryAt.
func (w *worker) awaitTurn(all bool, retryAt time.Time) []string {
	for w.ctx.Err() == nil {
		devices, ok := w.backlog.turn(w.entry, w.job.Devices, all)
		var timer <-chan time.Time
		if wait := time.Until(retryAt); wait > 0 {
			devices, timer = slices.DeleteFunc(devices, func(id string) bool { return w.deferred[id] }), time.After(wait)
		}
		if len(devices) > 0 {
			return devices
		}
		if ok {
			w.startRetrying()
			w.save()
		}
		w.entry.wake.Wait(w.ctx, timer)
	}
	return nil
}

func (w *worker) startRetrying() {
	w.backlog.mu.Lock()
	defer w.backlog.mu.Unlock()
	w.backlog.retry(w.entry)
}

// save stores how far the job has come, unless it is over, and returns that.
func (w *worker) save() storedJob {
	queued := w.backlog.update(w.entry, w.job)
	isNews := len(queued.Devices) < len(w.job.Devices) || queued.IsRetrying != w.job.IsRetrying
	// After a failure the next save tries again. The history is what keeps a run from being repeated.
	if len(queued.Devices) > 0 && isNews && w.stored.Entry(w.entry.ref).Write(queued) == nil {
		w.job = queued
	}
	return queued
}

func (w *worker) deferDevice(id, why string) {
	if !w.deferred[id] && w.life.Err() == nil {
		w.Report(id, w.waiting(why))
	}
	w.deferred[id] = true
}

func (w *worker) waiting(why string) error {
	return fmt.Errorf("the job %s waits, and is tried again until %s: %s", w.job.JID, w.deadline.Format(time.DateTime), why)
}

var errNotHeld = errors.New("not started: this daemon no longer holds the device")

// pass has the runner make the runs on some devices. After an error none has been made.
func (w *worker) pass(spec job.Spec, devices []string) error {
	// Again each time, since the history may have been replaced, and the files have a newer revision.
	enter := func() (fleet.Selection, error) {
		if _, err := w.History().Join(w.ctx, spec.Record(w.Runtime(), w.Runtime().Snapshot(), devices), devices); err != nil {
			return fleet.Selection{}, fmt.Errorf("%w: %w", fleet.ErrHistory, err)
		}
		managed := slices.DeleteFunc(slices.Clone(devices), func(id string) bool { return !w.serves(id) && w.end(id, job.Skipped, errNotHeld) == nil })
		return fleet.Selection{IDs: managed}, nil
	}
	running, err := w.SubmitTo(w.ctx, spec, enter)
	if err != nil {
		return err
	}
	w.backlog.started.Add(1)
	defer w.backlog.started.Add(-1)
	defer context.AfterFunc(w.ctx, func() {
		if w.life.Err() == nil {
			running.Cancel(context.Cause(w.ctx))
		} else if w.Cluster() != nil { // the owners finish their runs without us
			running.Cancel(job.ErrStopping)
		}
	})()
	var progress <-chan time.Time
	if w.Cluster() != nil {
		progress = time.Tick(progressEvery)
	}
	for {
		select {
		case <-progress:
			w.save()
		case run, more := <-running.Results:
			if !more {
				return nil
			}
			if w.hasSkipped = w.hasSkipped || run.Outcome == job.Skipped; run.Outcome.Ended() {
				delete(w.deferred, run.Device)
				w.backlog.ended(w.entry, run.Device)
			} else {
				w.deferDevice(run.Device, run.Error)
			}
		}
	}
}

// end records a run that is not made.
func (w *worker) end(id string, outcome job.Outcome, why error) error {
	run := w.job.spec().Part(w.job.JID, id).NotRun(outcome, why)
	if err := w.History().Finish(context.WithoutCancel(w.ctx), run); err != nil {
		return err
	}
	w.backlog.ended(w.entry, id)
	w.announceResult(run)
	return nil
}

// conclude deletes the job, once the history has its remaining runs as skipped for a reason,
// which may be nil. A job that a shutdown has cut short stays for the next process.
func (w *worker) conclude(why error) {
	if errors.Is(why, context.Canceled) && len(w.backlog.update(w.entry, w.job).Devices) > 0 {
		return
	}
	if (why != nil || w.hasSkipped) && !w.skipRest(why) {
		return
	}
	w.discard()
	w.announce(JobEnded)
}

func (w *worker) skipRest(why error) bool {
	if why == nil || errors.Is(why, context.Canceled) {
		why = errors.New("the job was stopped")
	}
	defer w.History().Sync()
	return retry(w.life, func() bool {
		runs, err := w.History().Runs(context.WithoutCancel(w.ctx), job.Filter{JID: w.job.JID, Outcomes: []job.Outcome{job.Queued}})
		return err == nil && !slices.ContainsFunc(runs, func(run job.DeviceResult) bool {
			return w.end(run.Device, job.Skipped, fmt.Errorf("not started: %w", why)) != nil
		})
	})
}

func (w *worker) discard() {
	w.stored.Remove(w.entry.ref)
	w.backlog.mu.Lock()
	defer w.backlog.mu.Unlock()
	w.entry.cancel(nil)
	w.backlog.drop(w.entry)
}
