package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/salt/tree"
	"goproxy/internal/serve/api"
	"goproxy/internal/source"
	"goproxy/proxy"
)

// This file sees to it that a command gives the same result whether or not a daemon runs its job.

// withTestSetting makes an order the dry run that `test: true` would make it in this process.
func withTestSetting(spec job.Spec, test bool) job.Spec {
	if test && spec.Mode == proxy.Real && runsStates(spec.Function) && spec.Args.Keywords.Get("test") == nil {
		spec.Mode = proxy.DryRun
	}
	return spec
}

func runsStates(function string) bool {
	return strings.HasPrefix(function, "state.") || function == rollout.ApplyFunction || function == rollout.PlanFunction
}

// loadsTree reports whether a function puts the tree's config on a device, or previews that. Those that
// undo or confirm a change do not, and must work whatever has become of the tree. A user's own function may.
func (a *app) loadsTree(function string) bool {
	builtIn, _ := proxy.NewTable(a.Modules...) // a fault in it has stopped every test
	return runsStates(function) || strings.HasPrefix(function, "net.load_") || function == "net.patch" || strings.HasSuffix(function, "pyeapi.config") ||
		strings.HasSuffix(function, "pyeapi_config") || !builtIn.Has(proxy.FunctionKind, function)
}

// digestsOf returns what a daemon on this configuration must share with the command.
func (a *app) digestsOf(ctx context.Context, rt *proxy.Runtime, spec job.Spec) source.Digests {
	digests := rt.Snapshot().ConfigDigests()
	digests.Parts[source.FunctionsPart] = daemon.FunctionsDigest(ctx, rt.Snapshot())
	digests.Environment = secrets.EnvironmentOf(a.Getenv)
	if spec.Mode == proxy.DryRun {
		digests.Settings["test"] = source.AnySetting
	}
	return digests
}

// clusterDigests is [app.digestsOf] for owners, which may have a tree of their own.
func (a *app) clusterDigests(ctx context.Context, rt *proxy.Runtime, spec job.Spec) source.Digests {
	if !a.loadsTree(spec.Function) {
		return source.Digests{}
	}
	digests := a.digestsOf(ctx, rt, spec)
	for _, key := range []string{"file_roots", "pillar_roots", "roster_file", "module_dirs"} {
		digests.Settings[key] = source.AnySetting // each host has its own paths
	}
	if !rt.Snapshot().Config().HasMaster() {
		maps.Copy(digests.Parts, rt.Snapshot().TreeDigests())
	}
	if digests.Parts[source.FileRootsPart] == "" { // this host has the configuration alone
		delete(digests.Parts, source.FunctionsPart)
	}
	return digests
}

// checkWhoseTree refuses a real run that this command would run on the local roots, and a minion on its master's.
func (a *app) checkWhoseTree(rt *proxy.Runtime, spec job.Spec) error {
	snapshot := rt.Snapshot()
	isMasterHost := slices.ContainsFunc(snapshot.Config().Files, func(path string) bool { return filepath.Base(path) == "master" })
	if !snapshot.Config().HasMaster() || isMasterHost || !a.loadsTree(spec.Function) || snapshot.TreeDigests()[source.FileRootsPart] == "" {
		return nil
	}
	if spec.Mode != proxy.Real {
		a.warnOnce.Do(func() {
			a.warn("goproxy: note: the daemon runs the Salt master's tree, so a real run needs --from-master")
		})
		return nil
	}
	return errors.New("nothing was run, since the daemon would run the Salt master's tree, and not the files in this host's file_roots; to run the master's, give --from-master")
}

// submitToServer sends an order to a daemon that has a tree and a configuration of its own.
func (a *app) submitToServer(ctx context.Context, server *api.Client, spec job.Spec) (*job.Job, error) {
	if !a.loadsTree(spec.Function) {
		return server.Submit(ctx, spec, server)
	}
	_, ignored, err := config.Overrides(a.Getenv)
	if err != nil {
		return nil, err
	} else if len(ignored) > 0 {
		return nil, fmt.Errorf("nothing was run, since the server has its own configuration and would ignore %s; unset that, or leave out --server", strings.Join(ignored, ", "))
	}
	workingDir, _ := os.Getwd() // without one, the command is in no checkout
	checkout := config.FindCheckout(workingDir)
	if checkout != "" {
		cfg, err := config.Load(checkout, a.Getenv, nil)
		if err == nil {
			spec.Expect.Parts, err = checkoutDigests(ctx, *cfg)
		}
		if err != nil {
			return nil, fmt.Errorf("the tree in %s cannot be compared with the server's: %w", checkout, err)
		}
		spec = withTestSetting(spec, cfg.Test)
	}
	running, err := server.Submit(ctx, spec, server)
	switch {
	case errors.Is(err, source.ErrDiffers):
		return nil, fmt.Errorf("nothing was run, since the server %s does not have the tree in %s: %w", server.URL(), checkout, err)
	case err == nil && running.DescribeTree() != "":
		a.warn("goproxy: the server %s runs %s", server.URL(), running.DescribeTree())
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
