package state

import (
	"context"
	"fmt"
	"time"

	"goproxy/value"
)

// executor is the performer that calls state functions.
type executor struct {
	functions   Functions
	rehearsal   Functions // may be nil
	policy      policy
	dryRun      bool
	noRetry     bool
	transaction Transaction // may be nil
}

func (e *executor) canWatch(module string) bool {
	return e.functions.HasState(module + ".mod_watch")
}

func (e *executor) perform(ctx context.Context, s *step, why runReason) *report {
	if ctx.Err() != nil {
		return cancelled(ctx)
	}
	if rep := e.refuse(s); rep != nil {
		return rep
	}
	started := time.Now()
	dryRun := e.dryRun || why.testRun || s.isDryRun()
	if dryRun && e.rehearsal != nil {
		e = &executor{functions: e.rehearsal, policy: e.policy, dryRun: true, transaction: e.transaction}
	}
	retries, retry := s.args.Lookup("retry")

	var rep *report
	if !why.handler {
		if notMade := e.notMadeDuring(func() { rep = e.guard(ctx, s) }); notMade != nil {
			rep = notMade
		}
	}
	if rep == nil {
		attempt := func() Result { return e.call(ctx, s, dryRun, why) }
		if retry && !dryRun && !e.noRetry {
			rep = parseRetry(retries).repeat(ctx, attempt)
		} else {
			rep = &report{Result: attempt()}
		}
		rep.parallel = value.Truth(s.args.Get("parallel"))
	}
	if retry && dryRun && !why.testRun {
		rep.Comment += parseRetry(retries).notice()
	}
	rep.started, rep.duration = started, time.Since(started)
	return rep
}

// refuse returns the report of a step that cannot be called, or nil.
func (e *executor) refuse(s *step) *report {
	if _, isText := s.name.(string); !isText && value.Truth(s.name) {
		return invalid(fmt.Sprintf("ID '%s' in SLS '%s' is not formed as a string, but is a %s\n", value.Str(s.name), s.sls, value.TypeName(s.name)))
	}
	if !e.functions.HasState(s.fullName()) {
		return invalid(fmt.Sprintf("State '%s' was not found in SLS '%s'\nReason: '%[1]s' is not available.\n", s.fullName(), s.sls))
	}
	return nil
}

func (e *executor) call(ctx context.Context, s *step, dryRun bool, why runReason) Result {
	if !e.policy.allows(s) {
		return Result{Outcome: Pending, Comment: "Failed to meet global state conditions. State not called."}
	}
	call := s.call()
	call.DryRun, call.Watched, call.MayDefer, call.DiffUnused = dryRun, why.watched, why.mayDefer, why.diffUnused
	var err error
	if notMade := e.notMadeDuring(func() { err = e.fillSlots(ctx, call.Args, slotDepth) }); notMade != nil {
		return notMade.Result
	} else if err != nil {
		return Result{Comment: "State was not run because a slot failed: " + err.Error()}
	}
	if ctx.Err() != nil { // while its guards or slots were evaluated
		return cancelled(ctx).Result
	}
	return e.functions.RunState(ctx, call)
}

func (s *step) isDryRun() bool { return value.Truth(s.args.Get("test")) }

// call returns the step as its function sees it, with arguments of its own.
func (s *step) call() Call {
	args := value.NewDict("name", s.name)
	for key, v := range s.args.All() {
		if name := value.Str(key); name != "name" && !isRunnerKeyword(name) {
			args.Set(key, v)
		}
	}
	env, own := s.env, s.args.Get("saltenv")
	if own != nil {
		env = value.Str(own)
	}
	return Call{
		Function: s.fullName(), ID: s.id, SLS: s.sls, Env: env, OwnEnv: own != nil, Position: s.at.position(),
		Args: args.Clone(), DryRun: s.isDryRun(), OneOfNames: s.nameIndex > 0, name: value.Str(s.name),
	}
}

// isRunnerKeyword reports whether an argument is not meant for the function.
func isRunnerKeyword(key string) bool {
	switch key {
	case "names", "order", "failhard", "retry", "parallel", "test", "saltenv",
		"onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude",
		"state", "fun", "onfail_stop", "fire_event", "runas", "runas_password", "umask",
		"reload_modules", "reload_grains", "reload_pillar":
		return true
	}
	return isPrivate(key)
}
