package proxy

import (
	"context"
	"fmt"
	"slices"

	"goproxy/drivers"
	"goproxy/internal/redact"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/render"
	"goproxy/internal/salt/secrets"
	"goproxy/netconfig"
	"goproxy/templates"
	"goproxy/value"
)

// Job is what a function sees of one run on one device. It belongs to the
// goroutine that runs it. Methods that narrow a job return a new view of it;
// none widens it.
type Job struct {
	*shared
	mode     Mode
	readOnly bool     // implied by every mode but Real
	testing  bool     // opts['test']
	gatherer Gatherer // nil unless the view is [Job.Gathering]
	outlook  Outlook  // nil unless it is, or has been narrowed from one that is
	// gatherDepth is that of the call which began the gathering.
	gatherDepth int

	grains, pillar, opts *value.Dict
	saltenv              string // of the state run under way, if it has one

	device   *netconfig.Handle
	noDevice error // why device is nil
}

// shared is what all views of a job have in common.
type shared struct {
	jid          string
	proxy        *Proxy
	snapshot     *Snapshot
	lease        netconfig.Lease // as the job began: a later one must not revive it. Nil outside a cluster.
	notes        notes
	changes      changes
	checkedFinal bool              // see [Job.CheckFinal]
	link         *link             // nil until the job has a device
	outer        *netconfig.Handle // of the job that this one runs within, if there is one
	neverWrites  bool              // its mode is not Real
	unreachable  bool
	masker       redact.Masker
	depth        int  // of nested calls
	rehearsed    bool // the job's own function was a dry run
	showsSecrets bool // see [Request.ShowSecrets]

	placeholders bool // the device's grains are made up
	wholeGrains  bool // the grains include the device's own
	lacksGrains  bool // a grains function needs the device, which the job cannot ask
	entry        rosterEntry
	inputs       inputs
	trace        *templates.Trace // nil until the job has read the roster
	syntax       drivers.Syntax   // see [Job.Syntax]
}

func (p *Proxy) newJob(snapshot *Snapshot, mode Mode) *Job {
	common := &shared{jid: p.host.clock.next(), proxy: p, snapshot: snapshot, neverWrites: mode != Real}
	if cluster := p.host.cluster; cluster != nil {
		common.lease = cluster.Lease(p.id)
	}
	common.masker.Key = func() []byte { return p.host.maskKey(snapshot.config) }
	for _, secret := range snapshot.secrets.InConfig() {
		common.masker.Add(secret)
	}
	return &Job{shared: common, mode: mode, readOnly: mode != Real, testing: mode == DryRun}
}

// JID returns the job's id.
func (j *Job) JID() string { return j.jid }

// NewID is [Host.NewID].
func (j *Job) NewID() string { return j.proxy.host.NewID() }

// ID returns the device's id.
func (j *Job) ID() string { return j.proxy.id }

// Table returns the functions that the job can call.
func (j *Job) Table() *Table { return j.proxy.host.table }

// Config returns the configuration, which is shared and must not be changed.
func (j *Job) Config() *config.Config { return j.snapshot.config }

// Grains returns the job's own grains.
func (j *Job) Grains() *value.Dict { return j.grains }

// Pillar returns the job's own pillar.
func (j *Job) Pillar() *value.Dict { return j.pillar }

// Opts returns the job's own copy of the configuration, as templates see it.
func (j *Job) Opts() *value.Dict {
	if j.opts == nil {
		j.opts = j.snapshot.config.OptsWith(j.pillar)
		j.opts.Update(value.NewDict("id", j.proxy.id, "test", j.testing, "grains", j.grains, "pillar", j.pillar))
		if j.saltenv != "" {
			j.opts.Set("saltenv", j.saltenv)
		}
		if login := j.pillar.Get("proxy"); login != nil && !j.opts.Has("proxy") {
			j.opts.Set("proxy", value.Clone(login)) // as salt-proxy does when it starts
		}
	}
	return j.opts
}

// WithSaltEnv returns a view of the job whose opts['saltenv'] is env, unless that is empty.
func (j *Job) WithSaltEnv(env string) *Job {
	if env == "" || j.Opts().Get("saltenv") == env {
		return j
	}
	view := *j
	view.saltenv, view.opts = env, nil
	return &view
}

// DryRun reports whether the job is forbidden to change anything.
func (j *Job) DryRun() bool { return j.readOnly }

// Device returns the way to the device, or why there is none.
func (j *Job) Device() (*netconfig.Handle, error) { return j.device, j.noDevice }

// AsDryRun returns a view of the job that changes nothing, and in which
// opts['test'] is true.
func (j *Job) AsDryRun() *Job {
	if j.testing || j.mode == Offline {
		return j
	}
	j.rehearsed = j.rehearsed || j.depth == 1
	view := j.AsReadOnly()
	view.mode, view.testing, view.opts = DryRun, true, nil
	return view
}

// AsReadOnly returns a view of the job that changes nothing, though its
// templates are not told that it is a dry run.
func (j *Job) AsReadOnly() *Job {
	view := *j
	view.readOnly, view.gatherer = true, nil
	if view.device != nil {
		view.device = view.device.ReadOnly()
	}
	return &view
}

// WithPillar returns a view of the job whose pillar is compiled from env, or is
// the job's if env is empty, with override merged over it. override may be nil.
func (j *Job) WithPillar(ctx context.Context, env string, override *value.Dict) (*Job, error) {
	if env == "" && override.Len() == 0 {
		return j, nil
	}
	view := *j
	if env == "" {
		view.setPillar(j.pillar.Clone())
	} else if j.Master() != nil {
		return j.WithFreshPillar(ctx, env, override)
	} else if err := view.compilePillar(ctx, env); err != nil {
		return nil, err
	}
	override = override.Clone()
	j.masker.AddData(override)
	view.setPillar(data.Merge(view.pillar, override, j.snapshot.config.PillarMerge))
	return &view, nil
}

func (j *Job) setPillar(pillar *value.Dict) {
	j.pillar, j.opts = pillar, nil
}

// Secrets returns the way to gpg and sdb. What it gives is masked in the job's output.
func (j *Job) Secrets() *secrets.Access { return new(j.snapshot.secrets.Access(j.pillar, j.Conceal)) }

// Renderer returns a renderer over the file roots, whose templates call
// functions through this view of the job.
func (j *Job) Renderer() *render.Renderer {
	return &render.Renderer{
		Config: j.snapshot.config, Files: j.snapshot.jobFiles(), Templates: j.proxy.host.templates,
		ID: j.proxy.id, Grains: j.grains, Pillar: j.pillar, Opts: j.Opts(), Functions: j, Secrets: j.Secrets(), Masker: &j.masker,
		Trace: j.trace,
		Warn:  func(at templates.Position, message string) { j.Note(fmt.Sprintf("%s: %s", at, message)) },
	}
}

// PillarRenderer is like [Job.Renderer], over the pillar roots.
func (j *Job) PillarRenderer() *render.Renderer {
	renderer := j.Renderer()
	renderer.Files, renderer.Confidential = j.snapshot.pillar, true
	return renderer
}

// Held reports whether a long-lived process holds the device, and runs this job.
func (j *Job) Held() bool { return j.proxy.isHeld() }

// Note tells the person who asked for the job something beside its result.
func (j *Job) Note(message string) { j.notes.add(message) }

// maxNotes keeps a loop in a template from burying the result.
const maxNotes = 200

// notes is a list of distinct messages.
type notes struct {
	list []string
}

func (n *notes) add(message string) {
	switch {
	case len(n.list) > maxNotes || slices.Contains(n.list, message):
	case len(n.list) == maxNotes:
		n.list = append(n.list, "further notes are left out")
	default:
		n.list = append(n.list, message)
	}
}

func (n *notes) clear() { n.list = nil }
