package proxy

import (
	"context"

	"goproxy/drivers"
)

// Examine is like [Proxy.Inspect], for finding all that is wrong: examine also gets
// a job whose pillar or login failed, along with the reason, and one that [Job.Lacks] an input. It must pass what it
// shows through [Job.Mask].
func (p *Proxy) Examine(ctx context.Context, examine func(ctx context.Context, job *Job, unprepared error)) (err error) {
	defer contain(&err)
	job := p.newJob(p.host.Snapshot(), Offline)
	job.inputs.examining = true
	examine(ctx, job, job.prepare(ctx, askGrains))
	return nil
}

// Mask returns a text without the secrets that the job has met.
func (j *Job) Mask(text string) string { return j.masker.Mask(text) }

// TakeNotes returns the job's notes, unmasked, and forgets them.
func (j *Job) TakeNotes() []string {
	defer j.notes.clear()
	return j.notes.list
}

// HasPlaceholders reports whether the job's device grains are made up.
func (j *Job) HasPlaceholders() bool { return j.placeholders }

// Login returns the driver and the login that the job's `proxy:` map gives.
func (j *Job) Login(ctx context.Context) (drivers.Driver, drivers.Login, error) {
	l, err := j.login(ctx)
	return l.driver, l.Login, err
}
