package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/fields"
	"goproxy/internal/salt/pillar"
	"goproxy/internal/salt/tree"
	"goproxy/internal/source/external"
	"goproxy/value"
)

// pillarRemote is an item of the ext_pillar "git".
type pillarRemote struct {
	remote
	branch, env string // either may be [tree.AnyEnv]
}

// gitPillar is one entry of ext_pillar.
type gitPillar struct {
	config   *config.Config
	remotes  []*pillarRemote
	base     string // git_pillar_base
	includes bool
}

// OpenPillar opens the ext_pillar "git", whose list of remotes is f.
func OpenPillar(ctx context.Context, h *external.Host, f fields.Field) (external.Pillar, error) {
	kind := role{
		name: "git_pillar", anywhere: commonOptions("env"),
		remoteOnly: []string{"name", "mountpoint", "all_saltenvs"}, globalOnly: []string{"branch", "includes", "update_interval"},
	}
	globals, err := kind.globals(ctx, h)
	if err != nil {
		return nil, err
	}
	g := &gitPillar{config: h.Config, base: cmp.Or(globals.text("base"), "master"), includes: globals["includes"].FlagOr(true)}
	for _, item := range oneOrMore(f) {
		id, own := kind.remote(item)
		all := own.over(globals)
		r := &pillarRemote{branch: cmp.Or(all.text("branch"), "master"), env: all.text("env")}
		if words := strings.Fields(id); len(words) > 1 && !strings.Contains(words[0], ":") { // as no branch does
			r.branch, id = words[0], strings.TrimSpace(id[len(words[0]):])
		}
		if own["base"].IsSet() && r.branch != tree.AnyEnv {
			own["base"].Failf("is only for the branch __env__; use 'env: base'")
		}
		r.remote = openRemote(h, item, id, all, own)
		g.remotes = append(g.remotes, r)
	}
	if len(g.remotes) == 0 {
		f.Failf("must list remotes, as in '- main https://HOST/PATH'")
	}
	if err := cmp.Or(f.Err(), globals.err()); err != nil {
		return nil, err
	}
	cache := views[external.PillarView]{make: g.view}
	for _, r := range g.remotes {
		cache.repositories = append(cache.repositories, r.repository)
		r.watch(h, func(v version) (string, error) {
			if p, counts := g.partOf(r, r.pin(v), g.config.SaltEnv, g.config.PillarEnv); counts {
				return p.commit, p.fault
			}
			return "", nil
		})
	}
	return func() external.PillarView {
		view, stale := cache.now()
		view.Stale = stale
		return view
	}, nil
}

// part is what one remote gives a job.
type part struct {
	*files
	remote *remote
	// env is the pillar environment. Parts include from one another by written, which may still be [tree.AnyEnv].
	env, written string
	// roots are its own files, over those that it may include. They are nil for a mounted remote, which is only included.
	roots *tree.Snapshot
}

// partOf returns a remote's part without its roots, and whether that counts under pillarenv.
func (g *gitPillar) partOf(r *pillarRemote, refs pinned, saltenv, pillarenv string) (_ part, counts bool) {
	wanted, ref, cure := cmp.Or(pillarenv, saltenv, tree.Base), r.branch, "correct the branch that stands before its URL"
	p := part{remote: &r.remote, written: r.env}
	switch {
	case r.branch != tree.AnyEnv:
	case r.allEnvs != "":
		ref, p.written, cure = r.allEnvs, wanted, "correct all_saltenvs"
	case wanted == tree.Base:
		ref, cure = r.base, "name the one that serves 'base' in git_pillar_base"
	default:
		ref, cure = wanted, "push that branch, or give the remote a fallback"
	}
	if p.written == "" {
		if p.written = ref; ref == r.base {
			p.written = tree.Base
		}
	}
	if p.env = p.written; p.env == tree.AnyEnv {
		p.env = cmp.Or(pillarenv, saltenv, g.base)
	}
	if pillarenv != "" && p.env != pillarenv {
		return part{}, false
	}
	f := files{root: r.root, mountpoint: r.mountpoint, entersLinks: true}
	if found, hash := refs.resolve(ref); found != "" {
		p.files = refs.open(found, hash, f)
	} else {
		p.files = refs.lacking(ref, refs.missing(ref, cure), f)
	}
	return p, true
}

// parts returns those of a job, in the order in which they merge.
func (g *gitPillar) parts(refs []pinned, saltenv, pillarenv string) (parts []part) {
	// Salt takes the first remote's environment for the saltenv then, and so passes over all others.
	if first := slices.IndexFunc(g.remotes, func(r *pillarRemote) bool { return r.mountpoint == "" }); g.config.PillarEnvFromSaltEnv && first >= 0 {
		if pillarenv = cmp.Or(pillarenv, saltenv); pillarenv == "" {
			p, _ := g.partOf(g.remotes[first], refs[first], "", "")
			pillarenv = p.env
		}
	}
	var own []*tree.Snapshot
	for i, r := range g.remotes {
		p, counts := g.partOf(r, refs[i], saltenv, pillarenv)
		if !counts {
			continue
		}
		envs := []string{p.env}
		parts, own = append(parts, p), append(own, tree.Committed(tree.Repository{Envs: envs, Named: envs, Open: func(env string) tree.Commit {
			if env != p.env {
				return nil
			}
			return p.files
		}}))
	}
	for i, p := range parts {
		layers := []*tree.Snapshot{own[i]}
		for j, other := range parts {
			if g.includes && j != i && other.written == p.env {
				layers = append(layers, own[j])
			}
		}
		if p.mountpoint == "" {
			parts[i].roots = tree.Layered(layers...)
		}
	}
	return parts
}

// view returns the entry at one version of each remote.
func (g *gitPillar) view(versions []version) external.PillarView {
	var refs []pinned
	digest := sha256.New()
	for i, r := range g.remotes {
		refs = append(refs, r.pin(versions[i]))
		names := []string{r.branch}
		if r.branch == tree.AnyEnv {
			if names = []string{r.allEnvs}; r.allEnvs == "" {
				names = refs[i].names()
			}
		}
		for _, name := range names {
			_, hash := refs[i].resolve(name)
			fmt.Fprintf(digest, "%d %q %s\n", i, name, hash)
		}
	}
	var known sync.Map // of func() []part, by saltenv and pillarenv
	partsOf := func(saltenv, pillarenv string) []part {
		saltenv, pillarenv = cmp.Or(saltenv, g.config.SaltEnv), cmp.Or(pillarenv, g.config.PillarEnv)
		parts, _ := known.LoadOrStore([2]string{saltenv, pillarenv}, sync.OnceValue(func() []part { return g.parts(refs, saltenv, pillarenv) }))
		return parts.(func() []part)()
	}
	view := external.PillarView{
		Read: func(ctx context.Context, q external.Query) (*value.Dict, error) {
			return g.compile(ctx, q, partsOf(q.SaltEnv, q.PillarEnv))
		},
	}
	view.Refs = fmt.Sprintf("%x", digest.Sum(nil))
	view.Commits = func(saltenv, pillarenv string) []string {
		commits := value.Map(partsOf(saltenv, pillarenv), func(p part) string { return p.commit })
		return slices.DeleteFunc(value.Unique(commits), func(commit string) bool { return commit == "" })
	}
	view.HasEnv = func(pillarenv string) bool { return len(partsOf("", pillarenv)) > 0 }
	for _, p := range partsOf("", "") {
		if p.roots != nil {
			view.Trees = append(view.Trees, p.roots)
		}
	}
	if len(view.Trees) == 0 { // whoever compares trees must still see a ref move
		view.Trees = []*tree.Snapshot{tree.Committed(tree.Repository{Open: func(string) tree.Commit { return nil }})}
	}
	return view
}

// compile gives each part its own top file, and merges the results.
func (g *gitPillar) compile(ctx context.Context, q external.Query, parts []part) (*value.Dict, error) {
	var faults []error
	merged := &value.Dict{}
	for _, p := range parts {
		if p.fault != nil {
			return nil, p.fault
		}
	}
	for _, p := range parts {
		if p.roots == nil {
			continue
		}
		if _, err := p.roots.Read(p.env, g.config.StateTop); errors.Is(err, fs.ErrNotExist) {
			return nil, p.remote.errorf("gives no pillar, since there is no %s: add that, or correct its root", p.Path(g.config.StateTop))
		}
		r := *q.Renderer()
		r.Files = p.roots
		// Without a pillarenv, a top file's section for another environment is an error, as in Salt.
		env := q.PillarEnv
		if g.config.PillarEnvFromSaltEnv || g.config.PillarMerge.Strategy == data.None {
			env = p.env
		}
		compiled, err := pillar.Compile(ctx, &r, env)
		if err := p.roots.Err(); err != nil {
			return nil, err
		}
		data.MergeInto(merged, compiled, g.config.PillarMerge)
		faults = append(faults, err)
	}
	return merged, errors.Join(faults...)
}
