package state

import (
	"cmp"
	"context"

	"goproxy/internal/salt/state"
	"goproxy/internal/salt/top"
	"goproxy/proxy"
	"goproxy/value"
)

func showTop(ctx context.Context, s scope, _ value.Bound) (any, error) {
	matches, err := s.topBy(ctx, top.Show)
	if err != nil {
		return notCompiled(err)
	}
	byEnv := &value.Dict{}
	for _, match := range matches {
		byEnv.Set(match.Env, value.ListOf(match.SLS))
	}
	return byEnv, nil
}

func showHighstate(ctx context.Context, s scope, _ value.Bound) (any, error) {
	matches, err := s.top(ctx)
	if err != nil {
		return notCompiled(err)
	}
	source, err := state.Read(ctx, s.renderer, matches)
	if err != nil {
		return notCompiled(err)
	}
	return source.High(), nil
}

func showLowstate(ctx context.Context, s scope, _ value.Bound) (any, error) {
	program, err := s.compileHighstate(ctx)
	if err != nil {
		return notCompiled(err)
	}
	return program.Low(), nil
}

func showStates(ctx context.Context, s scope, _ value.Bound) (any, error) {
	program, err := s.compileHighstate(ctx)
	if err != nil {
		return notCompiled(err)
	}
	return value.ListOf(program.Files()), nil
}

func (s scope) compileHighstate(ctx context.Context) (*state.Program, error) {
	matches, err := s.top(ctx)
	if err != nil {
		return nil, err
	}
	return s.compile(ctx, matches, nil)
}

func showSLS(ctx context.Context, s scope, args value.Bound) (any, error) {
	source, err := s.read(ctx, args)
	if err != nil {
		return notCompiled(err)
	}
	return source.High(), nil
}

func showLowSLS(ctx context.Context, s scope, args value.Bound) (any, error) {
	source, err := s.read(ctx, args)
	if err != nil {
		return notCompiled(err)
	}
	low, err := source.Low()
	if err != nil {
		return notCompiled(err)
	}
	return low, nil
}

func slsExists(ctx context.Context, s scope, args value.Bound) (any, error) {
	if _, err := s.read(ctx, args); err != nil {
		return false, cmp.Or(context.Cause(ctx), proxy.ErrFailed)
	}
	return true, nil
}

func idExists(ctx context.Context, s scope, args value.Bound) (any, error) {
	source, err := s.read(ctx, args)
	if err != nil {
		return nil, err
	}
	for _, id := range names(args.Get("ids")) {
		if !source.HasID(id) {
			return false, nil
		}
	}
	return true, nil
}

// read reads and verifies the files that the argument mods names.
func (s scope) read(ctx context.Context, args value.Bound) (*state.Source, error) {
	source, err := state.Read(ctx, s.inOneEnv().renderer, s.named(names(args.Get("mods"))))
	if err != nil {
		return nil, err
	}
	return source, source.Verify()
}
