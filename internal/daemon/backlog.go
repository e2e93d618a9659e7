package daemon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"goproxy/internal/parallel"
	"goproxy/internal/queue"
)

// backlog keeps the stored jobs in order on each device. In a cluster it also has those of the other instances.
type backlog struct {
	mu      sync.Mutex
	entries map[queue.Ref]*entry
	queues  map[string][]*entry // by device, oldest first
	own     load
	started atomic.Int64 // how many of our own are with the runner
}

// entry is a stored job. The backlog's mutex guards its fields.
type entry struct {
	ref     queue.Ref
	jid     string
	pending map[string]bool // the devices whose runs have not ended
	// isRetrying is set once each device has had its chance. A later job then waits for this one only on those devices.
	isRetrying bool
	cancel     context.CancelCauseFunc // nil for another instance's
	wake       parallel.Wakeup
}

// enter queues a job on its devices, or brings it up to date. The caller holds b.mu.
func (b *backlog) enter(ref queue.Ref, queued storedJob) *entry {
	e := b.entries[ref]
	if e == nil {
		e = &entry{ref: ref, jid: queued.JID, pending: make(map[string]bool, len(queued.Devices)), wake: make(parallel.Wakeup, 1)}
		if b.entries == nil {
			b.entries, b.queues = map[queue.Ref]*entry{}, map[string][]*entry{}
		}
		b.entries[ref] = e
		for _, id := range queued.Devices {
			place, _ := slices.BinarySearchFunc(b.queues[id], ref, func(other *entry, ref queue.Ref) int { return other.ref.Compare(ref) })
			e.pending[id], b.queues[id] = true, slices.Insert(b.queues[id], place, e)
		}
	}
	if len(queued.Devices) < len(e.pending) {
		left := make(map[string]bool, len(queued.Devices))
		for _, id := range queued.Devices {
			left[id] = true
		}
		for id := range e.pending {
			if !left[id] {
				b.leave(e, id)
			}
		}
	}
	if queued.IsRetrying {
		b.retry(e)
	}
	return e
}

// take makes an entry this process's own. The caller holds b.mu.
func (b *backlog) take(e *entry, cancel context.CancelCauseFunc) {
	e.cancel, b.own = cancel, load{jobs: b.own.jobs + 1, runs: b.own.runs + len(e.pending)}
}

// leave takes a job out of one device's queue. The caller holds b.mu.
func (b *backlog) leave(e *entry, id string) {
	if !e.pending[id] {
		return
	}
	if delete(e.pending, id); e.cancel != nil {
		b.own.runs--
	}
	if b.queues[id] = slices.DeleteFunc(b.queues[id], func(other *entry) bool { return other == e }); len(b.queues[id]) == 0 {
		delete(b.queues, id)
	} else {
		b.queues[id][0].wake.Send()
	}
}

// retry lets later jobs go on without the devices on which a job is still pending. The caller holds b.mu.
func (b *backlog) retry(e *entry) {
	if e.isRetrying {
		return
	}
	e.isRetrying = true
	for id := range e.pending {
		for _, other := range b.queues[id] {
			other.wake.Send()
		}
	}
}

// drop takes a job out of all queues. The caller holds b.mu.
func (b *backlog) drop(e *entry) {
	for id := range e.pending {
		b.leave(e, id)
	}
	if delete(b.entries, e.ref); e.cancel != nil {
		b.own.jobs--
	}
}

// ended notes that a job's run on a device is over.
func (b *backlog) ended(e *entry, id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leave(e, id)
}

// update returns a job's stored form with its current progress.
func (b *backlog) update(e *entry, queued storedJob) storedJob {
	b.mu.Lock()
	defer b.mu.Unlock()
	queued.Devices = slices.DeleteFunc(slices.Clone(queued.Devices), func(id string) bool { return !e.pending[id] })
	queued.IsRetrying = e.isRetrying
	return queued
}

// turn returns those of a job's devices on which it is first in the queue. A job starts
// as a whole, so it reports false while an earlier one is under way on any of
// them, or with all set, while an earlier one is in any of their queues.
func (b *backlog) turn(e *entry, devices []string, all bool) (first []string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range devices {
		switch line := b.queues[id]; {
		case !e.pending[id]:
		case line[0] == e:
			first = append(first, id)
		case all || !line[0].isRetrying && !e.isRetrying:
			return nil, false
		}
	}
	return first, true
}

// foreign returns the other instances' jobs. With onlyBlocking it returns those that keep another waiting.
func (b *backlog) foreign(onlyBlocking bool) (refs []queue.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if onlyBlocking && b.own.jobs == 0 {
		return nil
	}
	blocks := func(e *entry) bool {
		for id := range e.pending {
			if line := b.queues[id]; line[0] == e && len(line) > 1 {
				return true
			}
		}
		return false
	}
	for ref, e := range b.entries {
		if e.cancel == nil && (!onlyBlocking || blocks(e)) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// cancel ends a job of our own, and reports whether there is one.
func (b *backlog) cancel(jid string, why error) (found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.entries {
		if e.jid == jid && e.cancel != nil {
			e.cancel(why)
			found = true
		}
	}
	return found
}

// waiting returns how many jobs of our own are not with the runner.
func (b *backlog) waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.own.jobs - int(b.started.Load())
}
