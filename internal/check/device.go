package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/internal/daemon/schedule"
	"goproxy/internal/modules/net"
	statemodule "goproxy/internal/modules/state"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// outcome is what one device's render has met.
type outcome struct {
	findings    []Finding
	suspicions  []suspicion
	lacked      []config.Unread
	hasNoStates bool
	address     string // empty without a login
	isNew       bool   // it has a login, and was never contacted
}

// deviceCheck renders one device, and collects its outcome.
type deviceCheck struct {
	outcome
	call *proxy.Call
}

func checkDevice(ctx context.Context, rt *proxy.Runtime, id string, states value.Bound) outcome {
	var d deviceCheck
	pillarTop := pillarTopOf(rt.Snapshot())
	err := rt.With(ctx, id, proxy.Diagnose, func(call *proxy.Call) error {
		unprepared := call.PrepareErr()
		d.call, d.lacked, d.address = call, call.Lacks(), call.Address(ctx)
		d.isNew = call.HasPlaceholders()
		d.takeNotes(templates.Position{})
		_, pillarFailed := errors.AsType[*proxy.PillarError](unprepared)
		// A login that lacks what a broken pillar file would have given is no further fault.
		if loginErr := d.login(ctx, pillarFailed); loginErr == nil || unprepared == nil || loginErr.Error() != unprepared.Error() {
			d.fail(unprepared, pillarTop)
		}
		if unprepared == nil {
			d.fail(schedule.CheckPillar(call), pillarTop)
			d.warnOfBlockingKeys(ctx, pillarTop)
			d.states(ctx, states)
		}
		return nil
	})
	if err != nil {
		d.findings = append(d.findings, newFinding(pillarTop, Error, "%v", err))
	}
	return d.outcome
}

func (d *deviceCheck) report(f Finding) {
	f.Message = d.call.Mask(f.Message)
	d.findings = append(d.findings, f)
}

// fail reports each error that err joins. Those with no place of their own go to fallback.
func (d *deviceCheck) fail(err error, fallback templates.Position) {
	switch several := err.(type) { //nolint:errorlint // one level at a time
	case nil:
		return
	case *proxy.PillarError:
		d.fail(several.Err, fallback)
		return
	case interface{ Unwrap() []error }:
		for _, each := range several.Unwrap() {
			if strings.Contains(err.Error(), each.Error()) { // or else it only marks the kind of error
				d.fail(each, fallback)
			}
		}
		return
	}
	f := findingOf(d.call.Mask(err.Error()), fallback, Error)
	switch {
	case errors.Is(err, proxy.ErrOffline):
		f.Severity, f.Message = Warning, f.Message+", so the rest is not checked"
	case d.call.LacksGrains() && strings.Contains(lineOf(d.textOf(f.File), f.Line), "grains"):
		f.Severity, f.Message = Warning, f.Message+" (this may only be because a grains function needs the device)"
	case d.call.HasPlaceholders():
		f = d.blamePlaceholders(f)
	}
	d.findings = append(d.findings, f)
}

// takeNotes reports the call's notes. Those with no place of their own go to fallback, if there is one.
func (d *deviceCheck) takeNotes(fallback templates.Position) {
	for _, note := range d.call.TakeNotes() {
		f := findingOf(d.call.Mask(note), fallback, Warning)
		if strings.Contains(note, guardFailure) {
			f.Severity = Error
		}
		if isLog := strings.HasPrefix(note, "log.") || strings.HasPrefix(note, "log:"); f.File != "" && !isLog {
			d.findings = append(d.findings, f)
		}
	}
}

// warnOfBlockingKeys warns of the keys that keep a real run from changing the device. They may be meant to.
func (d *deviceCheck) warnOfBlockingKeys(ctx context.Context, fallback templates.Position) {
	warn := func(key, message string) {
		at, isStatic := d.call.Config().Position("grains")
		if !d.call.Grains().Has(key) {
			at = locate(d.pillarDocuments(ctx), []any{key}, fallback)
		} else if !isStatic {
			at = fallback
		}
		d.report(newFinding(at, Warning, "%s", message))
	}
	if key := statemodule.TestKey(d.call); key != "" {
		warn("test", key+" is true, so apply is a dry run, and fails if it has something to change; "+statemodule.TestKeyCure)
	}
	if value.Truth(d.call.Grains().Get(proxy.BlackoutKey)) || value.Truth(d.call.Pillar().Get(proxy.BlackoutKey)) {
		warn(proxy.BlackoutKey, "minion_blackout is set, so every job is refused that minion_blackout_whitelist does not list")
	}
}

// states renders the named states, or else the highstate.
func (d *deviceCheck) states(ctx context.Context, args value.Bound) {
	files, name := d.call.Renderer().Files, d.call.Config().StateTop
	top := topOf(files, name)
	override, _ := args.Dict("pillar") // Run has checked it
	call, err := d.call.WithFreshPillar(ctx, args.Text("saltenv"), args.Text("pillarenv"), override)
	if err != nil {
		d.fail(err, top)
		return
	}
	d.call = call
	program, err := statemodule.Compile(ctx, d.call, args.Text("saltenv"), args.Get("mods"))
	d.takeNotes(templates.Position{})
	switch {
	case errors.Is(err, statemodule.ErrNoMatch):
		if d.hasNoStates = true; files.HasFile("", name) {
			d.report(newFinding(top, Warning, "%v", err))
		}
	case err != nil:
		d.fail(err, top)
	default:
		d.hasNoStates = true
		for st := range program.Steps() {
			d.hasNoStates = false
			d.fail(d.step(ctx, st), st.Position)
			d.takeNotes(st.Position)
		}
		d.ownership(ctx, program, args)
	}
}

func (d *deviceCheck) step(ctx context.Context, st state.Call) error {
	entry, err := d.call.Table().Entry(proxy.StateKind, st.Function)
	if err != nil {
		return err
	}
	if _, err := entry.Params.Bind(value.Args{Keywords: st.Args}); err != nil {
		return fmt.Errorf("%s: %w", st.Function, err)
	}
	for _, argument := range st.Args.All() {
		if text, _ := argument.(string); strings.HasPrefix(text, "__slot__:") {
			return nil // only a run knows its value
		}
	}
	if callsFunctions(st.Function) {
		return errors.Join(d.functionsOf(st), d.call.VetState(ctx, st))
	}
	return errors.Join(net.Vet(ctx, d.call, st), d.call.VetState(ctx, st))
}

// functionsOf checks the functions that module.run calls, in either of its syntaxes.
func (d *deviceCheck) functionsOf(st state.Call) error {
	var names []string
	for _, key := range st.Args.Keys() {
		if name, _, _ := strings.Cut(value.Str(key), ":"); key != "name" {
			names = append(names, name)
		}
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, ".") }) {
		names = []string{value.Str(st.Args.Get("name"))}
	}
	var faults []error
	for _, name := range names {
		faults = append(faults, d.call.Table().Check(proxy.FunctionKind, name))
	}
	return errors.Join(faults...)
}
