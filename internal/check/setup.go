package check

import (
	"context"
	"path"
	"slices"
	"strings"

	"goproxy/internal/daemon/schedule"
	"goproxy/internal/lazy"
	"goproxy/internal/python"
	"goproxy/internal/salt/config"
	"goproxy/internal/salt/extmods"
	"goproxy/internal/source"
	"goproxy/templates"
	"goproxy/value"
)

var (
	starlarkCall = lazy.Regexp(`^[^#]*?__salt__\[["']([\w.]+)["']\]`)
	optionRead   = lazy.Regexp(`(?:opts(?:__)?(?:\.get\(|\[|\.)|config\.(?:get|option|merge)['"\]]*\()\s*['"]?(([\w-]+)[\w.-]*)`)
)

// modules checks the users' own modules.
func (s *scan) modules(ctx context.Context, snapshot *source.Snapshot) error {
	sources, err := extmods.Find(ctx, snapshot.Config(), snapshot.LocalFiles())
	for _, source := range sources {
		file, _ := source.Read() // start-up has read those that are loaded
		isTwin := func(other extmods.Source) bool { return other.Ext == extmods.Starlark && other.Stem() == source.Stem() }
		loaded := slices.IndexFunc(s.call.Table().Python(), func(m *python.Module) bool { return m.Shown == file.Path })
		switch {
		case source.Ext == extmods.Starlark:
			s.starlark(file.Path, file.Text)
		case source.Ext != ".py":
		case loaded >= 0:
			s.python(s.call.Table().Python()[loaded], file.Text)
		case source.Kind == extmods.Grains, source.Kind == extmods.Utils: // the grains that count are among the inputs
		case source.Kind == extmods.Pillar:
			if cfg := snapshot.Config(); cfg.Python.Interpreter == "" && !cfg.DoesWithout(source.Stem()+source.Ext) {
				s.report(newFinding(templates.Position{File: source.Path()}, Warning, "no ext_pillar can use this file until the configuration has 'python: python3'"))
			}
		case !slices.ContainsFunc(sources, isTwin) && !snapshot.Config().DoesWithout(source.Stem()+source.Ext):
			s.report(newFinding(templates.Position{File: source.Path()}, Warning,
				"no job can use this file until the configuration has 'python: python3', or it is ported to %s%s", source.Module, extmods.Starlark))
		}
	}
	s.foreignModules()
	s.unusedDoWithout(sources)
	return err
}

// python checks a module that is loaded. What it calls may be in a branch for other minions, so that is left to the run.
func (s *scan) python(module *python.Module, text string) {
	s.noteOptions(text)
	if extmods.Kind(module.Kind) == extmods.Grains && !module.IsForProxies() {
		s.report(newFinding(templates.Position{File: module.Shown}, Warning, "as on a Salt proxy, no device gets these grains unless the file has __proxyenabled__ = ['*']"))
	}
}

func (s *scan) starlark(path, text string) {
	s.paths[path] = true
	s.noteOptions(text)
	for i, line := range strings.Split(text, "\n") {
		for call := starlarkCall().FindStringSubmatch(line); call != nil; call = starlarkCall().FindStringSubmatch(line) {
			s.function(text, templates.Position{File: path, Line: i + 1}, call[1])
			line = line[len(call[0]):]
		}
	}
}

// foreignModules warns of Python that extends Salt where goproxy cannot be extended.
func (s *scan) foreignModules() {
	files := s.call.Renderer().Files
	for _, env := range s.envsOf(files) {
		for _, name := range files.Names(env) {
			folder, base := path.Split(name)
			kind, isExtension := strings.CutPrefix(strings.TrimSuffix(folder, "/"), "_")
			stem, isPython := strings.CutSuffix(name, ".py")
			if !isExtension || !isPython || base[0] == '_' || strings.Contains(kind, "/") ||
				slices.Contains(extmods.Kinds(), extmods.Kind(kind)) || files.HasFile(env, stem+extmods.Starlark) {
				continue
			}
			if file, err := files.Read(env, name); err == nil {
				s.report(newFinding(templates.Position{File: file.Path}, Warning, "goproxy loads no modules of this kind, and ignores this file"))
			}
		}
	}
}

func (s *scan) noteOptions(text string) {
	for _, read := range optionRead().FindAllStringSubmatch(text, -1) {
		s.options[read[1]], s.options[read[2]] = true, true
	}
}

// settings warns of the configuration's keys that nothing reads.
func (s *scan) settings() {
	cfg := s.call.Config()
	for _, w := range cfg.Warnings {
		s.report(newFinding(w.Position, Warning, "%s", w.Message))
	}
	if err := schedule.CheckConfig(s.call.Table(), cfg); err != nil {
		for fault := range strings.SplitSeq(s.call.Mask(err.Error()), "\n") {
			s.report(findingOf(fault, templates.Position{}, Error))
		}
	}
	s.minionSettings(cfg)
	s.noteExtPillarOptions(cfg)
	for _, path := range s.call.Source().Secrets().IgnoredVaultKeys() {
		s.report(newFinding(cfg.PositionOf(path...), Warning, "goproxy ignores %s", strings.Join(value.Strs(path), ":")))
	}
	for _, setting := range cfg.Settings {
		profile, _ := cfg.Opts.Get(setting.Key).(*value.Dict)
		warned := slices.ContainsFunc(cfg.Warnings, func(w config.Warning) bool { return w.Position == setting.Position })
		warned = warned || config.IsSourceKey(setting.Key) || slices.ContainsFunc(cfg.Unread, func(u config.Unread) bool { return u.Name == setting.Key })
		if !setting.Honoured && !profile.Has("driver") && !s.options[setting.Key] && !warned {
			s.report(newFinding(setting.Position, Warning, "the setting '%s' does not apply to goproxy, and is ignored", setting.Key))
		}
	}
}

// noteExtPillarOptions notes the keys that entries of ext_pillar read, also from a master's file.
func (s *scan) noteExtPillarOptions(cfg *config.Config) {
	for _, entry := range cfg.ExtPillars() {
		switch entry.Kind {
		case "http_json", "http_yaml":
			s.options["ca_bundle"], s.options["verify_ssl"], s.options["http_request_timeout"] = true, true, true
		case "netbox":
			s.options["ca_bundle"] = true
		case "stack":
			selectors, _ := entry.Written.(*value.Dict)
			for _, selector := range value.Strs(selectors.Keys()) {
				s.options[strings.TrimPrefix(selector, "opts:")] = true
			}
		}
	}
	s.call.Source().PillarFolders().AnyText(func(text string) bool {
		s.noteOptions(strings.ReplaceAll(text, "__opts__", "opts"))
		return false // so that it goes through all
	})
}

// minionSettings checks the keys that say how to join a master.
func (s *scan) minionSettings(cfg *config.Config) {
	if !cfg.HasMaster() {
		if position, _ := cfg.Position("startup_states"); value.Truth(cfg.Opts.Get("startup_states")) {
			s.report(newFinding(position, Warning, "startup_states runs only under a master; use a schedule with run_on_start"))
		}
	} else if _, err := cfg.Minion(); err != nil {
		s.report(findingOf(s.call.Mask(err.Error()), templates.Position{}, Error))
	}
}
