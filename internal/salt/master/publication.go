package master

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"goproxy/value"
)

// Publication is a publish that has been authenticated.
type Publication struct {
	// Load is as the master has sent it. It is shared, and must not be changed.
	Load *value.Dict

	link   *link
	opener *ticket
}

// ErrBarred marks a master's answer that it does not accept an id.
var ErrBarred = errors.New("the device has not joined")

// Admit returns an error unless the job's master accepts an id. Deleting a key
// changes the master's own, so a deleted id runs nothing that is published after.
func (j Publication) Admit(ctx context.Context, id string) error {
	m := j.link.member(id)
	j.link.mu.Lock()
	held := m.ticket
	j.link.mu.Unlock()
	if held.agrees(j.opener) {
		return nil
	}
	_, err := m.ticketAfter(ctx, j.opener)
	if isAnswer(err) {
		return fmt.Errorf("%w: %w", ErrBarred, err)
	}
	return err
}

// IsBarred reports whether the job's master is known not to accept an id.
func (j Publication) IsBarred(id string) bool {
	m := j.link.member(id)
	j.link.mu.Lock()
	defer j.link.mu.Unlock()
	return isAnswer(m.fault) && m.isResting()
}

// Return makes one attempt to give the job's master an id's result.
func (j Publication) Return(ctx context.Context, id string, result *value.Dict) error {
	return j.link.request(ctx, id, j.link.quick, telling("_return", result))
}

// Master names the job's master, for [Client.JobOf].
func (j Publication) Master() string { return j.link.addresses[0] }

// JobOf returns a job through which results reach a master. If that is no longer configured, they reach the first.
func (c *Client) JobOf(master string) Publication {
	place := slices.IndexFunc(c.links, func(l *link) bool { return slices.Contains(l.addresses, master) })
	return Publication{link: c.links[max(place, 0)]}
}

// Running is a job that an id has taken on, and whose result the master does not have yet.
type Running struct {
	Load *value.Dict // shared
	// Cancel ends it, once the device has told what became of its change.
	Cancel context.CancelCauseFunc
}

type jobList struct {
	mu   sync.Mutex
	byID map[string][]*Running
}

// Begin lists a job as running on an id, until end is called.
func (c *Client) Begin(id string, job Running) (end func()) {
	l := &c.jobs
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byID == nil {
		l.byID = map[string][]*Running{}
	}
	l.byID[id] = append(l.byID[id], &job)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.byID[id] = slices.DeleteFunc(l.byID[id], func(other *Running) bool { return other == &job }); len(l.byID[id]) == 0 {
			delete(l.byID, id)
		}
	}
}

// Running returns the jobs that are running on an id, oldest first.
func (c *Client) Running(id string) (jobs []Running) {
	c.jobs.mu.Lock()
	defer c.jobs.mu.Unlock()
	for _, job := range c.jobs.byID[id] {
		jobs = append(jobs, *job)
	}
	return jobs
}
