package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/python"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/source"
	"goproxy/templates"
	"goproxy/value"
)

// ErrUnread marks a call that was refused for an input which goproxy cannot read.
var ErrUnread = config.ErrUnread

// inputs is what a call knows of the inputs that goproxy cannot read.
type inputs struct {
	examining  bool             // the call is not refused for them: it lists them, or renders nothing
	roster     []config.Unread  // if the roster's file is of another kind
	envs       []string         // of the states that the call has compiled
	python     []extmods.Python // of those and of the configuration's, unless the user does without them
	loginOnly  bool             // see [source.PillarQuery]
	urgent     bool             // likewise
	takesStale bool             // see [Call.checkFresh]
	stale      error            // why an ext_pillar or the roster may be out of date
	prepareErr error            // see [Call.PrepareErr]
	guarded    error            // the last error of [Call.Guard]
}

// checkInputs refuses a call that would render without an input, or from a mix of revisions.
// It runs before pillar is compiled, with [source.NoRequest], since pillar gives the better
// message for a key that a master has not accepted. It runs again once pillar and grains are known.
func (c *Call) checkInputs(maxAge source.MaxAge) error {
	if err := cmp.Or(c.checkFresh(), c.findPython(maxAge)); err != nil || c.inputs.examining {
		return err
	}
	lacked := c.Lacks()
	if len(lacked) > 0 && maxAge == source.Cached { // they may have been removed since
		if err := c.findPython(source.Fresh); err != nil {
			return err
		}
		lacked = c.Lacks()
	}
	return cmp.Or(c.snapshot.Revision().Err, c.Config().Refuse(lacked...))
}

// findPython gives the call the Python modules that Salt would have loaded for it, and goproxy has not.
func (c *Call) findPython(maxAge source.MaxAge) error {
	modules, err := c.snapshot.Python(c.inputs.envs, maxAge)
	if err == nil {
		c.inputs.python = slices.DeleteFunc(modules, func(p extmods.Python) bool {
			return slices.ContainsFunc(c.Table().Python(), func(m *python.Module) bool { return string(m.Kind) == string(p.Kind) && m.Name == p.Module })
		})
	}
	return err
}

// Lacks returns the inputs that the call would go by and goproxy cannot read, unless the
// user does without them. Only a call in the scope [Diagnose] or [NoDevice] gets to see any.
func (c *Call) Lacks() []config.Unread {
	cfg, lacked := c.Config(), c.snapshot.Lacks(c.ID(), c.grains, c.pillar)
	for _, u := range c.inputs.roster {
		if !cfg.DoesWithout(u.Name) {
			lacked = append(lacked, u)
		}
	}
	for _, module := range c.inputs.python {
		if module.Kind != extmods.Grains || c.Table().ports[module.Stem()] {
			continue
		}
		if at, givesGrains := module.Start(); givesGrains {
			lacked = append(lacked, config.Unread{
				Name: module.Name(), Position: at, Cause: "this Python is not loaded, so devices would lack its grains", Cure: c.howToLoad(module),
			})
		}
	}
	return lacked
}

// setPython is how to have the users' Python run.
const setPython = "set '" + config.PythonKey + ": python3' in the configuration"

func (c *Call) howToLoad(module extmods.Python) string {
	cure := fmt.Sprintf("port it to %s%s", module.Stem(), extmods.Starlark)
	switch {
	case c.Table().ports[module.Stem()]: // the port hides it
	case c.Table().python == nil:
		cure = setPython + ", or " + cure
	case c.Persistent():
		return "modules load only at start-up, so restart the daemon"
	default:
		return "put it in an environment that the configuration or the top file names"
	}
	if c.snapshot.Files() != c.snapshot.LocalFiles() {
		cure += " in this host's file roots"
	}
	if c.Persistent() {
		cure += ", and restart the daemon"
	}
	return cure
}

// UseEnvs tells the call whose states it is about to compile. Salt then loads the modules of
// these environments, so it fails if they have grains that the call lacks.
func (c *Call) UseEnvs(envs []string) error {
	c.inputs.envs = value.Unique(append(c.inputs.envs, envs...))
	if err := c.findPython(source.Fresh); err != nil || c.inputs.examining {
		return err
	}
	return c.Config().Refuse(c.Lacks()...)
}

// HasPython reports whether the call's tree has Python functions or states that [Call.Guard] would refuse.
func (c *Call) HasPython() bool {
	return slices.ContainsFunc(c.inputs.python, func(p extmods.Python) bool { return p.Kind == extmods.Modules || p.Kind == extmods.States })
}

// Guard returns an [ErrUnread] if under Salt an execution function of this name would be
// the user's Python. Neither the built-in one nor its absence can stand in for that.
func (c *Call) Guard(name string) error { return c.guard(FunctionKind, name) }

// GuardState is [Call.Guard] for a state function.
func (c *Call) GuardState(name string) error { return c.guard(StateKind, name) }

func (c *Call) guard(kind Kind, name string) error {
	u, found := c.pythonFor(kind, name)
	if found { // it may have been removed since
		if err := c.findPython(source.Fresh); err != nil {
			return err
		}
		u, found = c.pythonFor(kind, name)
	}
	if !found {
		if c.Table().python != nil && c.has(kind, name) { // but its __virtual__ may have hung
			_, err := c.find(kind, name)
			return err
		}
		return nil
	}
	// The caller's line is the place of the error, and the cause names the module's.
	refusal, _ := errors.AsType[*templates.Error](c.Config().Refuse(u))
	c.inputs.guarded = refusal.Err
	return refusal.Err
}

func (c *Call) pythonFor(kind Kind, name string) (config.Unread, bool) {
	table, folder := c.Table(), extmods.Modules
	if kind == StateKind {
		folder = extmods.States
	}
	for _, module := range c.inputs.python {
		at, defines := module.Defines(name)
		if module.Kind != folder || !defines && !module.MayDefine(name) || table.isPorted(kind, name) {
			continue
		}
		u := config.Unread{Name: module.Name(), Position: at}
		switch isBuiltIn := table.Has(kind, name); {
		case isBuiltIn && defines:
			u.Cause = fmt.Sprintf("%s replaces the built-in %s '%s', and that Python is not loaded", at, kind, name)
			if u.Cure = setPython + ", or port it to Starlark under another name and remove it there"; table.python != nil && !table.ports[module.Stem()] {
				u.Cure = c.howToLoad(module)
			}
		case !isBuiltIn && (defines || !table.ports[module.Stem()]):
			u.Cause, u.Cure = fmt.Sprintf("the %s '%s' comes from %s, and that Python is not loaded", kind, name, at), c.howToLoad(module)
		default:
			continue
		}
		return u, true
	}
	return config.Unread{}, false
}

// Foresee hands rehearse a view of the call that has no device and changes nothing, not
// even the call's own pillar. It returns what [Call.Guard] has refused there, if anything.
func (c *Call) Foresee(rehearse func(*Call)) error {
	view, notes := c.AsReadOnly(), slices.Clone(c.notes)
	view.handle, view.noDevice, view.grains = nil, ErrOffline, c.grains.Clone()
	view.setPillar(c.pillar.Clone())
	c.inputs.guarded = nil
	rehearse(view)
	c.notes = notes
	return c.inputs.guarded
}

// FindInputs prepares a call in the scope [NoDevice] for [Call.Lacks] and [Call.Guard].
func (c *Call) FindInputs(ctx context.Context) error {
	_ = c.loadRoster(ctx) // a broken roster fails each device, which is told
	return c.findPython(source.Cached)
}
