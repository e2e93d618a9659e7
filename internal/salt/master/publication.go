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

	link    *link
	session *authSession
}

// ErrNotAccepted marks a master's answer that it does not accept an id.
var ErrNotAccepted = errors.New("the device has not joined")

// Admit returns an error unless the job's master accepts an id. Deleting a key
// changes the master's own, so a deleted id runs nothing that is published after.
func (p Publication) Admit(ctx context.Context, id string) error {
	m := p.link.member(id)
	p.link.mu.Lock()
	current := m.session
	p.link.mu.Unlock()
	if current.sameKey(p.session) {
		return nil
	}
	_, err := m.sessionAfter(ctx, p.session)
	if isAnswer(err) {
		return fmt.Errorf("%w: %w", ErrNotAccepted, err)
	}
	return err
}

// IsNotAccepted reports whether the job's master is known not to accept an id.
func (p Publication) IsNotAccepted(id string) bool {
	m := p.link.member(id)
	p.link.mu.Lock()
	defer p.link.mu.Unlock()
	return isAnswer(m.fault) && m.isBackingOff()
}

// Return makes one attempt to give the job's master an id's result.
func (p Publication) Return(ctx context.Context, id string, result *value.Dict) error {
	return p.link.request(ctx, id, p.link.quick, telling("_return", result))
}

// Master names the job's master, for [Client.JobOf].
func (p Publication) Master() string { return p.link.addresses[0] }

// JobOf returns a job through which results reach a master. If that is no longer configured, they reach the first.
func (c *Client) JobOf(master string) Publication {
	place := slices.IndexFunc(c.links, func(l *link) bool { return slices.Contains(l.addresses, master) })
	return Publication{link: c.links[max(place, 0)]}
}

// OwnJob returns a job that no master has published, so that its result can be
// returned: to the first master that the id has joined, or else the first of all.
func (c *Client) OwnJob(id string, load *value.Dict) Publication {
	return Publication{Load: load, link: c.links[max(c.joinedLink(id), 0)]}
}

// Running is a job that an id has taken on, and whose result the master does not have yet.
type Running struct {
	Load *value.Dict // shared
	// Cancel ends it, once the outcome of its change is known.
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
