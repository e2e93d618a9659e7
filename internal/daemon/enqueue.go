package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/queue"
)

const storedKind, storedVersion = "webhook-jobs", 1

// storedJob is a job that has been accepted, and has runs left to make.
type storedJob struct {
	job.Encoded
	JID string `json:"jid"`
	// Key is the same for a repeat of the request, if that can be told.
	Key string `json:"key,omitempty"`
	// Devices may have runs left. The history tells which of those have started.
	Devices    []string `json:"devices"`
	IsRetrying bool     `json:"retrying,omitempty"`
	// Open is set until it is known which of the devices match.
	Open *openChoice `json:"open_choice,omitempty"`
}

func (j storedJob) spec() job.Spec {
	spec := j.Decode()
	spec.Stored, spec.PartOf = true, j.JID
	return spec
}

// ErrNotStored refuses a job that could not be made to survive a restart.
var ErrNotStored = errors.New("the job was not stored, and will not run")

// Receipt tells of a job that has been stored.
type Receipt struct {
	JID     string
	Devices []string
	// IsRepeat is set if the job is that of an earlier request. Its devices are then not given.
	IsRepeat bool
}

// Enqueue stores a job for the devices that its target and choice pick, and then runs it: on each
// device once, after the jobs that were enqueued before it, and through restarts and
// fail-overs. A key, unless it is empty, is the same for a request and its repeats.
// After an error nothing runs.
func (s *Service) Enqueue(ctx context.Context, spec job.Spec, key string, choice Choice) (Receipt, error) {
	if !s.begin() {
		return Receipt{}, job.ErrStopping
	}
	defer s.work.Done()
	defer s.repeats.lock(key)()
	if jid, err := s.repeats.find(key); err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrNotStored, err)
	} else if jid != "" {
		return Receipt{JID: jid, IsRepeat: true}, nil
	}
	snapshot, err := s.Runtime().Refresh(ctx)
	if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrNotStored, err)
	}
	spec.Expect.Parts = snapshot.FetchedDigests() // an instance that takes the job over must not be behind
	var open *openChoice
	selection, err := choice.choose(ctx, s.Runtime(), spec)
	switch {
	case err != nil:
	case len(selection.Undecided) > 0 && snapshot.AnyOutage() != nil, len(spec.NeverTogether) > 0 && snapshot.Outage() != nil:
		selection = fleet.Selection{IDs: selection.All()}
		open, err = choice.leaveOpen(spec.Target)
	default:
		selection, _, err = s.runner(nil).Prepare(ctx, spec, selection)
	}
	if err != nil {
		return Receipt{}, err
	}
	encoded, err := spec.Encode()
	if err != nil {
		return Receipt{}, err
	}
	w, err := s.store(ctx, storedJob{Encoded: encoded, Key: key, Devices: selection.IDs, Open: open}, selection.All())
	if errors.Is(err, ErrQueueFull) {
		return Receipt{}, err
	} else if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrNotStored, err)
	}

	receipt := Receipt{JID: w.job.JID, Devices: selection.All()}
	if w.claimKey(); w.repeatOf != "" { // another instance has been quicker
		receipt = Receipt{JID: w.repeatOf, IsRepeat: true}
	}
	w.devices = len(selection.All())
	w.announce(JobStarted)
	for _, device := range selection.Undecided {
		_ = w.end(device.ID, device.Outcome(), device.Err) // or else conclude ends it
		w.failed, w.hasSkipped = append(w.failed, device.ID), true
	}
	s.work.Go(w.run)
	return receipt, nil
}

// store gives a job its place in line and its id, and puts it in the queue and then in the history.
func (s *Service) store(ctx context.Context, queued storedJob, devices []string) (*worker, error) {
	if err := s.loadBacklog(); err != nil {
		return nil, err
	}
	w, err := s.addToBacklog(queued)
	if err != nil {
		return nil, err
	}
	for err = job.ErrTaken; errors.Is(err, job.ErrTaken); { // by another process, in the same microsecond
		w.job.JID = s.Runtime().NewID()
		if err = s.stored.Entry(w.entry.ref).Write(w.job); err == nil {
			err = s.History().Accept(ctx, w.job.spec().Record(s.Runtime(), s.Runtime().Snapshot(), devices), devices)
		}
	}
	if err != nil {
		w.discard()
		return nil, err
	}
	s.backlog.mu.Lock()
	defer s.backlog.mu.Unlock()
	w.entry.jid = w.job.JID
	return w, nil
}

func (s *Service) addToBacklog(queued storedJob) (*worker, error) {
	b := &s.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.own.hasRoom(s.Runtime().Snapshot().Config(), len(queued.Devices)) {
		return nil, ErrQueueFull
	}
	ref, err := s.stored.Next("job")
	if err != nil {
		return nil, err
	}
	return s.newWorker(ref, queued), nil
}

// newWorker makes a job this process's. The caller holds the backlog's mutex.
func (s *Service) newWorker(ref queue.Ref, queued storedJob) *worker {
	ctx, cancel := context.WithCancelCause(s.life)
	w := &worker{Service: s, ctx: ctx, job: queued, entry: s.backlog.enter(ref, queued), deadline: time.Now().Add(retryTime), devices: len(queued.Devices)}
	s.backlog.take(w.entry, cancel)
	return w
}
