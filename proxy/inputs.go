package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/templates"
)

// ErrUnread marks a job that was refused for an input which goproxy cannot read.
var ErrUnread = config.ErrUnread

// inputs is what a job knows of the inputs that goproxy cannot read.
type inputs struct {
	examining bool             // the job is not refused for them: it lists them, or renders nothing
	roster    []config.Unread  // if the roster's file is of another kind
	envs      []string         // of the states that the job has compiled
	python    []extmods.Python // of those and of the configuration's, unless the user does without them
	guarded   error            // the last error of [Job.Guard]
}

// checkInputs refuses a job that would render without an input, or from a mix of
// revisions. It is called before pillar is compiled, and again once that and the
// grains are known. Only then is a master asked for its Python, since a key that it
// has not accepted is better told of by pillar.
func (j *Job) checkInputs(isPrepared bool) error {
	if j.Master() == nil || isPrepared {
		if err := j.findPython(false); err != nil {
			return err
		}
	}
	if j.inputs.examining {
		return nil
	}
	lacked := j.Lacks()
	if len(lacked) > 0 && j.Master() != nil && isPrepared { // they may have been removed since
		if err := j.findPython(true); err != nil {
			return err
		}
		lacked = j.Lacks()
	}
	return cmp.Or(j.snapshot.Changing(), j.Config().Refuse(lacked...))
}

// Lacks returns the inputs that the job would go by and goproxy cannot read, unless the
// user does without them. Only a job of [Proxy.Examine] or [Host.Survey] gets to see any.
func (j *Job) Lacks() []config.Unread {
	cfg := j.Config()
	lacked := cfg.Lacks(config.Subject{ID: j.ID(), Grains: j.grains, Pillar: j.pillar, Files: j.snapshot.jobFiles(), Joined: j.Master() != nil})
	for _, u := range j.inputs.roster {
		if !cfg.DoesWithout(u.Name) {
			lacked = append(lacked, u)
		}
	}
	for _, module := range j.inputs.python {
		if module.Kind != extmods.Grains || j.Table().ports[module.Stem()] {
			continue
		}
		if at, givesGrains := module.Start(); givesGrains {
			lacked = append(lacked, config.Unread{
				Name: module.Name(), Position: at, Cause: "goproxy runs no Python, so devices would lack these grains", Cure: j.howToPort(module),
			})
		}
	}
	return lacked
}

func (j *Job) howToPort(module extmods.Python) string {
	cure := fmt.Sprintf("port it to %s%s", module.Stem(), extmods.Starlark)
	if j.Master() != nil {
		cure += " in this host's file roots"
	}
	if j.Held() {
		cure += ", and restart the daemon"
	}
	return cure
}

// UseEnvs tells the job whose states it is about to compile. Salt then loads the modules of
// these environments, so it fails if they have grains that the job lacks.
func (j *Job) UseEnvs(envs []string) error {
	for _, env := range envs {
		if !slices.Contains(j.inputs.envs, env) {
			j.inputs.envs = append(j.inputs.envs, env)
		}
	}
	if err := j.findPython(true); err != nil || j.inputs.examining {
		return err
	}
	return j.Config().Refuse(j.Lacks()...)
}

// HasPython reports whether the job's tree has Python functions or states that [Job.Guard] would refuse.
func (j *Job) HasPython() bool {
	return slices.ContainsFunc(j.inputs.python, func(p extmods.Python) bool { return p.Kind == extmods.Modules || p.Kind == extmods.States })
}

// Guard returns an [ErrUnread] if under Salt an execution function of this name would be
// the user's Python. Neither the built-in one nor its absence can stand in for that.
func (j *Job) Guard(name string) error { return j.guard(FunctionKind, name) }

// GuardState is [Job.Guard] for a state function.
func (j *Job) GuardState(name string) error { return j.guard(StateKind, name) }

func (j *Job) guard(kind Kind, name string) error {
	u, found := j.pythonFor(kind, name)
	if found && j.Master() != nil { // it may have been removed since
		if err := j.findPython(true); err != nil {
			return err
		}
		u, found = j.pythonFor(kind, name)
	}
	if !found {
		return nil
	}
	// The caller's line is the place of the error, and the cause names the module's.
	refusal, _ := errors.AsType[*templates.Error](j.Config().Refuse(u))
	j.inputs.guarded = refusal.Err
	return refusal.Err
}

func (j *Job) pythonFor(kind Kind, name string) (config.Unread, bool) {
	table, folder := j.Table(), extmods.Modules
	if kind == StateKind {
		folder = extmods.States
	}
	for _, module := range j.inputs.python {
		at, defines := module.Defines(name)
		if module.Kind != folder || !defines && !module.MayDefine(name) || table.isPorted(kind, name) {
			continue
		}
		u := config.Unread{Name: module.Name(), Position: at}
		switch isBuiltIn := table.Has(kind, name); {
		case isBuiltIn && defines:
			u.Cause = fmt.Sprintf("%s replaces the built-in %s '%s', and goproxy runs no Python", at, kind, name)
			u.Cure = "port it to Starlark under another name, and remove it there"
		case !isBuiltIn && (defines || !table.ports[module.Stem()]):
			u.Cause, u.Cure = fmt.Sprintf("the %s '%s' comes from %s, and goproxy runs no Python", kind, name, at), j.howToPort(module)
		default:
			continue
		}
		return u, true
	}
	return config.Unread{}, false
}

// Foresee hands rehearse a view of the job that has no device and changes nothing, not
// even the job's own pillar. It returns what [Job.Guard] has refused there, if anything.
func (j *Job) Foresee(rehearse func(*Job)) error {
	view, notes := j.AsReadOnly(), slices.Clone(j.notes.list)
	view.device, view.noDevice, view.grains = nil, ErrOffline, j.grains.Clone()
	view.setPillar(j.pillar.Clone())
	j.inputs.guarded = nil
	rehearse(view)
	j.notes.list = notes
	return j.inputs.guarded
}

// FindInputs prepares a job of [Host.Survey] for [Job.Lacks] and [Job.Guard].
func (j *Job) FindInputs(ctx context.Context) error {
	_ = j.enrol(ctx) // a broken roster fails each device, which is told
	return j.findPython(false)
}
