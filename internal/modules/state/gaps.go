package state

import (
	"context"
	"slices"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/state"
	"goproxy/value"
)

// gaps runs a program for a job that gathers config. A state that such a job leaves
// pending has not run, so neither may those whose requisites turn on how it ends.
type gaps struct {
	state.Functions
	program *state.Program
	chunks  []any
	// waitsFor has the ID of the pending state on which another depends, however indirectly.
	waitsFor map[stateName]string
}

type stateName struct{ id, module string }

func nameOf(chunk *value.Dict) stateName {
	return stateName{value.Str(chunk.Get("__id__")), value.Str(chunk.Get("state"))}
}

func (g *gaps) run(ctx context.Context, functions state.Functions, options state.RunOptions) (*value.Dict, bool) {
	g.Functions, g.chunks, g.waitsFor = functions, g.program.Low().Items, map[stateName]string{}
	results, ok := g.program.Run(ctx, g, options)
	byName := map[stateName][]*value.Dict{}
	for tag, v := range results.All() {
		result, _ := v.(*value.Dict)
		module, _, _ := strings.Cut(value.Str(tag), "_|-")
		name := stateName{value.Str(result.Get("__id__")), module}
		byName[name] = append(byName[name], result)
		if cause, waits := g.waitsFor[name]; waits && result.Get("__state_ran__") == false { // its onchanges or onfail might have fired
			result.Update(value.NewDict("result", nil, "comment", dependsOn(cause)))
		}
	}
	for _, item := range g.chunks {
		chunk, _ := item.(*value.Dict)
		if slices.ContainsFunc(byName[nameOf(chunk)], func(result *value.Dict) bool { return result.Get("result") == nil }) {
			ok = g.settleAround(chunk, byName) && ok
		}
	}
	return results, ok
}

// settleAround corrects the results of the states that have counted on a pending one,
// and reports false if one of them has failed for that.
func (g *gaps) settleAround(pending *value.Dict, byName map[stateName][]*value.Dict) (ok bool) {
	ok, cause := true, nameOf(pending).id
	for _, item := range g.chunks {
		chunk, _ := item.(*value.Dict)
		prepares := pointsAt(chunk, pending, "prereq")
		reacts := (pointsAt(chunk, pending, "watch", "watch_any", "listen") || pointsAt(pending, chunk, "listen_in")) &&
			g.HasState(nameOf(chunk).module+".mod_watch")
		for _, result := range byName[nameOf(chunk)] {
			switch changes := value.Truth(result.Get("changes")); {
			case result.Get("result") != true:
			case prepares && changes: // it is in the draft by now, and must not go out alone
				ok = false
				result.Update(value.NewDict("result", false, "comment", "it prepares for "+cause+", which cannot be planned; "+
					"apply the two without a roll-out, or leave them out with exclude="))
			case reacts && !changes:
				result.Update(value.NewDict("result", nil, "comment", dependsOn(cause)))
			}
		}
	}
	return ok
}

func dependsOn(id string) string { return "it depends on " + id + ", which cannot be planned" }

func (g *gaps) RunState(ctx context.Context, call state.Call) state.Result {
	module, _, _ := strings.Cut(call.Function, ".")
	name := stateName{call.ID, module}
	cause, waits := g.waitsFor[name]
	call.DryRun = call.DryRun || waits
	result := g.Functions.RunState(ctx, call)
	switch {
	case waits && result.Outcome != state.Succeeded: // it may fail only for want of the other
		return state.Result{Outcome: state.Pending, Comment: dependsOn(cause)}
	case result.Outcome == state.Pending:
		g.holdBackAfter(name, call.ID)
	}
	return result
}

func (g *gaps) holdBackAfter(name stateName, cause string) {
	for _, item := range g.chunks {
		if needed, _ := item.(*value.Dict); nameOf(needed) == name {
			for _, item := range g.chunks {
				chunk, _ := item.(*value.Dict)
				if _, known := g.waitsFor[nameOf(chunk)]; !known && needs(chunk, needed) {
					g.waitsFor[nameOf(chunk)] = cause
					g.holdBackAfter(nameOf(chunk), cause)
				}
			}
		}
	}
}

// needs reports whether a state's course turns on how another has ended.
func needs(chunk, other *value.Dict) bool {
	return pointsAt(chunk, other, "require", "require_any", "watch", "watch_any", "onchanges", "onchanges_any", "onfail", "onfail_any", "onfail_all", "prerequired")
}

// pointsAt reports whether one of some requisites of a state names another state.
func pointsAt(chunk, other *value.Dict, requisites ...string) bool {
	isOther := func(target any) bool {
		keys := []string{"__id__", "name"}
		if qualified, ok := target.(*value.Dict); ok {
			for module, name := range qualified.All() {
				if target = name; module == "sls" {
					keys = []string{"__sls__"}
				} else if module != "id" && module != other.Get("state") {
					return false
				}
			}
		}
		return slices.ContainsFunc(keys, func(key string) bool {
			name, pattern := value.Str(other.Get(key)), value.Str(target)
			return name == pattern || data.Glob(pattern, name)
		})
	}
	return slices.ContainsFunc(requisites, func(requisite string) bool {
		targets, _ := value.Items(chunk.Get(requisite))
		return slices.ContainsFunc(targets, isOther)
	})
}
