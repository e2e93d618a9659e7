// Package check finds what in a tree will not work, and contacts no device.
//
// A check has two passes. The scan reads the text of every file: it covers branches
// that no device takes, but only literal names. The render compiles pillar and the
// highstate for each device. A fault that both find, or that many devices share,
// is one finding. No message holds a secret that a job would mask.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/parallel"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

// Report is the outcome of a check.
type Report struct {
	Findings       []Finding // by file and line
	Files, Devices int       // how many were checked
}

// Count returns the number of findings of one severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Options say what to check.
type Options struct {
	// Target names the devices. If it names none, the whole fleet is checked.
	Target job.Target
	// States holds the arguments of state.apply that say what to render: SLS names, and
	// saltenv, pillarenv and pillar. Without names, that is the highstate.
	States value.Args
	// DaemonHasJoined is set if a daemon that has joined a master takes this configuration's jobs.
	DaemonHasJoined bool
}

// Run checks the runtime's tree. The error is for a check that could not be made.
func Run(ctx context.Context, rt *proxy.Runtime, options Options) (Report, error) {
	params := value.Params{value.Optional("mods", nil), value.Optional("saltenv", nil), value.Optional("pillarenv", nil), value.Optional("pillar", nil)}
	states, err := params.Bind(options.States)
	if err == nil {
		_, err = states.Dict("pillar")
	}
	if err != nil {
		return Report{}, fmt.Errorf("%w; check takes SLS names, saltenv, pillarenv and pillar", err)
	}
	var (
		all      findingSet
		files    int
		snapshot = rt.Snapshot()
		lacked   = unreadInputs{devices: map[string][]string{}}
	)
	err = rt.With(ctx, "", proxy.NoDevice, func(call *proxy.Call) error {
		s := newScan(call)
		s.saltenv = states.Text("saltenv")
		err := s.run(ctx, snapshot)
		all.addFromText(s.findings)
		lacked.add(call.Lacks(), "")
		files = len(s.paths)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	ids, err := devices(ctx, rt, options.Target)
	switch broken, hasLine := errors.AsType[*templates.Error](err); {
	case err == nil, errors.Is(err, proxy.ErrUnread): // the latter is among what is lacked
	case hasLine:
		all.add(findingOf(broken.Error(), broken.Position, Error), "")
	case errors.Is(err, tree.ErrConflict):
		all.add(findingOf(strings.TrimPrefix(err.Error(), "listing the devices: "), templates.Position{}, Error), "")
	default:
		return Report{}, err
	}
	rt.SetSelected(ids)
	snapshot.Expect(ids)
	stateless, suspected := 0, suspicions{}
	atAddress := map[string][]string{}
	for i, d := range parallel.Map(ids, parallel.CPUs(), func(id string) outcome { return checkDevice(ctx, rt, id, states) }) {
		// A job compares a device with those that are not checked here, but only at its first contact.
		if atAddress[d.address] == nil && d.isNew && !options.Target.IsEmpty() {
			others := rt.OthersAt(ctx, ids[i], d.address)
			atAddress[d.address] = slices.DeleteFunc(others, func(other string) bool { return slices.Contains(ids, other) })
		}
		atAddress[d.address] = append(atAddress[d.address], ids[i])
		for _, f := range d.findings {
			all.add(f, ids[i])
		}
		suspected.add(d.suspicions)
		if lacked.add(d.lacked, ids[i]); d.hasNoStates {
			stateless++
		}
	}
	for _, s := range suspected {
		if !s.cleared {
			all.add(s.Finding, "")
		}
	}
	for address, sharers := range atAddress {
		if address != "" && len(sharers) > 1 {
			all.add(sharedAddress(ctx, rt, address, sharers), "")
		}
	}
	top := topOf(snapshot.Files(), snapshot.Config().StateTop)
	for _, f := range lacked.findings(snapshot.Config(), options.DaemonHasJoined) {
		all.add(f, "")
	}
	if changing := snapshot.Revision().Err; changing != nil {
		all.add(newFinding(top, Error, "%v", changing), "")
	}
	if err == nil && stateless == len(ids) {
		all.add(newFinding(top, Error, "nothing was rendered, since %s", whyNothing(snapshot, len(ids), states)), "")
	}
	return Report{Findings: all.sorted(), Files: files, Devices: len(ids)}, context.Cause(ctx)
}

func whyNothing(snapshot *source.Snapshot, devices int, states value.Bound) string {
	cfg := snapshot.Config()
	_, err := snapshot.Files().Read(cmp.Or(states.Text("saltenv"), cfg.SaltEnv, cfg.StateTopEnv), cfg.StateTop)
	switch {
	case devices == 0:
		return "the fleet is empty; list its ids under 'devices:' in the configuration, or use --device"
	case states.Bool("mods"):
		return "the named files have no state for any of these devices; check a device that they apply to"
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("%v; write a top file, mend file_roots, or name the SLS files to check", err)
	}
	return "the top file gives none of these devices a state; mend its targets, or name the SLS files to check"
}

func devices(ctx context.Context, rt *proxy.Runtime, target job.Target) ([]string, error) {
	if target.IsEmpty() {
		return rt.Inventory(ctx)
	}
	selection, err := fleet.Select(ctx, rt, target)
	return selection.All(), err // what kept the target from being tried is a finding
}

// pillarTopOf is [topOf] for the first of the pillar's trees that has a top file.
func pillarTopOf(snapshot *source.Snapshot) templates.Position {
	for _, files := range snapshot.PillarTrees() {
		if files.HasFile(tree.Base, "top.sls") {
			return topOf(files, "top.sls")
		}
	}
	return topOf(snapshot.PillarFiles(), "top.sls")
}

// topOf is where a finding goes that belongs to a whole tree.
func topOf(files *tree.Snapshot, name string) templates.Position {
	file, _ := files.Read(tree.Base, name)
	return templates.Position{File: cmp.Or(file.Path, name), Line: 1}
}
