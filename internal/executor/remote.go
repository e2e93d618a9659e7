package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"goproxy/internal/job"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/tree"
	"goproxy/internal/serve/api"
	"goproxy/internal/source"
	"goproxy/proxy"
)

// remote uses a daemon that has a tree and a configuration of its own.
type remote struct {
	*api.Client
	Options
}

// Start refuses a job that loads the tree if the command is in a checkout that differs from the server's.
func (r remote) Start(ctx context.Context, spec job.Spec) (*job.Job, error) {
	builtIn, _ := proxy.NewTable(r.Modules...) // a fault in it has stopped every test
	if !spec.LoadsTree(builtIn) {
		return r.Submit(ctx, spec, r.Client)
	}
	_, ignored, err := config.Overrides(r.Getenv)
	if err != nil {
		return nil, err
	} else if len(ignored) > 0 {
		return nil, fmt.Errorf("nothing was run, since the server has its own configuration and would ignore %s; unset that, or leave out --server", strings.Join(ignored, ", "))
	}
	workingDir, _ := os.Getwd() // without one, the command is in no checkout
	checkout := config.FindCheckout(workingDir)
	if checkout != "" {
		cfg, err := config.Load(checkout, r.Getenv, nil)
		if err == nil {
			spec.Expect.Parts, err = checkoutDigests(ctx, *cfg)
		}
		if err != nil {
			return nil, fmt.Errorf("the tree in %s cannot be compared with the server's: %w", checkout, err)
		}
		spec = withTestSetting(spec, builtIn, cfg)
	}
	running, err := r.Submit(ctx, spec, r.Client)
	switch {
	case errors.Is(err, source.ErrDiffers) && checkout != "":
		return nil, fmt.Errorf("nothing was run, since the server %s does not have the tree in %s: %w", r.URL(), checkout, err)
	case err == nil && running.DescribeTree() != "":
		r.Warn("goproxy: the server %s runs %s", r.URL(), running.DescribeTree())
	}
	return running, err
}

// checkoutDigests goes by salt/ and pillar/ if the configuration's roots are paths that only the server has.
func checkoutDigests(ctx context.Context, cfg config.Config) (map[string]string, error) {
	digests, err := source.LoadTreeDigests(ctx, &cfg)
	if err != nil || digests[source.FileRootsPart] != "" {
		return digests, err
	}
	cfg.FileRoots = tree.Roots{{Env: tree.Base, Folders: []string{filepath.Join(cfg.Dir, "salt")}}}
	cfg.PillarRoots = tree.Roots{{Env: tree.Base, Folders: []string{filepath.Join(cfg.Dir, "pillar")}}}
	return source.LoadTreeDigests(ctx, &cfg)
}
