package check

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/state"
	"goproxy/internal/salt/tree"
	"goproxy/internal/suggest"
	"goproxy/proxy"
	"goproxy/templates"
	"goproxy/value"
)

var (
	dottedName = lazy.Regexp(`^[A-Za-z_]\w*\.[A-Za-z_]\w*$`)
	plainName  = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

// top checks the SLS names in a top file.
func (s *scan) top(p sourceFile, root *node) {
	for _, env := range root.children {
		for _, target := range env.children {
			if !p.roots.Files.HasEnv(env.key) || target.key == "" || value.Truth(target.setting("ignore_missing").data()) {
				continue
			}
			for line, name := range target.texts() {
				s.slsName(p, line, 1, env.key, name)
			}
		}
	}
}

// includes checks the names in an SLS file's include.
func (s *scan) includes(p sourceFile, root *node, isPillar bool) {
	for _, include := range root.children {
		if include.key != "include" {
			continue
		}
		for line, name := range include.texts() {
			// Pillar also looks for a relative name at the top of the tree.
			if !isPillar || !hasSLS(p.roots.Files, p.Env, strings.TrimLeft(name, ".")) {
				s.slsName(p, line, line, p.Env, absoluteSLS(p.Name, name))
			}
		}
		for entry := range include.settings() {
			if isPillar && !strings.Contains(entry.key, computed) {
				s.slsName(p, entry.line, entry.line, p.Env, absoluteSLS(p.Name, entry.key))
			} else if name := entry.text(); name != "" && p.roots.Files.HasEnv(entry.key) {
				s.slsName(p, entry.line, entry.line, entry.key, absoluteSLS(p.Name, name))
			}
		}
	}
}

// absoluteSLS resolves leading dots: one is the file's folder, and each further one a folder up.
func absoluteSLS(file, name string) string {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name
	}
	return strings.ReplaceAll(path.Join(file, strings.Repeat("../", len(name)-len(rest)), rest), "/", ".")
}

func (s *scan) slsName(p sourceFile, line, since int, env, name string) {
	if !hasSLS(p.roots.Files, env, name) {
		hint := suggest.Question(name, p.roots.Files.SLSNames(env))
		s.report(newFinding(p.at(line), Error, "there is no SLS '%s' in the environment '%s'%s", name, env, hint).about(name).since(since))
	}
}

func hasSLS(files *tree.Snapshot, env, pattern string) bool {
	_, err := files.SLS(env, pattern)
	return !errors.Is(err, fs.ErrNotExist) || data.IsGlob(pattern) && len(data.Filter(files.SLSNames(env), pattern)) > 0
}

func missingFile(at templates.Position, files *tree.Snapshot, env, name string) Finding {
	name = strings.TrimPrefix(name, "salt://")
	return newFinding(at, Error, "there is no file '%s' in the environment '%s'%s", name, env, suggest.Question(name, files.Names(env)))
}

// states checks the states that an SLS file spells out.
func (s *scan) states(p sourceFile, root *node) {
	var ids []*node
	for _, n := range root.children {
		switch {
		case n.key == "extend":
			ids = append(ids, n.children...)
		case n.column == 0 && n.key != "" && n.key != "include" && n.key != "exclude" && !strings.HasPrefix(n.key, "__"):
			ids = append(ids, n)
		}
	}
	if slices.ContainsFunc(ids, holdsData) {
		return // a render says so, if the file is ever applied
	}
	for _, id := range ids {
		s.state(p, id, id, id.value)
		for _, block := range id.children {
			name := cmp.Or(block.key, block.value)
			for _, item := range block.children {
				if plainName().MatchString(name) && item.isItem && plainName().MatchString(item.value) && name != "require" && name != "watch" {
					name += "." + item.value
				}
			}
			s.state(p, id, block, name)
		}
	}
}

// holdsData reports whether what stands under an ID is surely no state.
func holdsData(id *node) bool {
	isScalar := func(n *node) bool {
		return n.value != "" && !strings.Contains(n.value, computed) && !strings.ContainsAny(n.value[:1], "[{*")
	}
	return isScalar(id) && !dottedName().MatchString(id.value) || slices.ContainsFunc(id.children, func(block *node) bool {
		return block.isItem || block.key != "" && (isScalar(block) || plainName().MatchString(block.key) && len(block.children) > 0 && block.children[0].key != "")
	})
}

func (s *scan) state(p sourceFile, id, block *node, name string) {
	if !dottedName().MatchString(name) {
		return
	}
	s.known(p, id, block.line, proxy.StateKind, name)
	var functions []*node
	for argument := range block.settings() {
		switch argument.key {
		case "onlyif", "unless", "creates", "check_cmd":
			s.guard(p, id, argument)
		case "owns", "keeps":
			if name == "netconfig.managed" {
				s.patterns(p, id, argument)
			}
		case "template_name":
			s.files(p, id, block, argument, "template_engine", templates.Jinja)
		case "source":
			if name == "file.managed" {
				s.files(p, id, block, argument, "template", "")
			}
		default:
			functions = append(functions, argument)
		}
	}
	if !callsFunctions(name) {
		return
	}
	for _, argument := range functions {
		if argument.key == "name" && dottedName().MatchString(argument.text()) {
			s.known(p, id, argument.line, proxy.FunctionKind, argument.text())
		} else if function, _, _ := strings.Cut(argument.key, ":"); dottedName().MatchString(function) {
			s.known(p, id, argument.line, proxy.FunctionKind, function)
		}
	}
}

func callsFunctions(state string) bool {
	return state == "module.run" || state == "module.wait" || state == "module.watch"
}

func (s *scan) known(p sourceFile, id *node, line int, kind proxy.Kind, name string) {
	guard := s.call.Guard
	if kind == proxy.StateKind {
		guard = s.call.GuardState
	}
	if err := s.call.Table().Check(kind, name); err != nil {
		severity := Error
		if python := guard(name); python != nil { // an error once a render gets there
			severity, err = Warning, python
		}
		s.report(newFinding(p.at(line), severity, "%v", err).about(name).since(id.line))
	}
}

// guardFailure starts the state compiler's words for a guard that goproxy cannot evaluate.
const guardFailure = "will fail at its "

func (s *scan) guard(p sourceFile, id, guard *node) {
	isCommand := func(n *node) bool {
		return n.value != "" && !strings.ContainsAny(n.value[:1], "[{*") &&
			(strings.Contains(n.value, computed) && !isComputedOnly(n.value) || state.IsShellCommand(n.data()))
	}
	failing := guard.key == "creates" || guard.key == "check_cmd" || isCommand(guard)
	guard.walk(func(n *node) {
		failing = failing || n.isItem && n.parent == guard && isCommand(n)
		if n.key == "fun" && n.text() != "" && (n.parent == guard || n.parent.parent == guard) {
			s.known(p, id, n.line, proxy.FunctionKind, n.text())
		}
	})
	if failing {
		const message = "this state " + guardFailure + "%s: goproxy runs no shell, so write it as onlyif or unless with '- fun: MODULE.FUNCTION'"
		s.report(newFinding(p.at(guard.line), Error, message, guard.key).knownBy(guardFailure + guard.key).since(id.line))
	}
}

// isComputedOnly reports whether a value is nothing but what templates print, in quotes or not.
func isComputedOnly(text string) bool {
	return !slices.ContainsFunc(word().FindAllString(strings.ReplaceAll(text, computed, " "), -1), func(w string) bool { return state.IsShellCommand(w) })
}

// files checks the files that an argument names, and inspects those that are templates.
func (s *scan) files(p sourceFile, id, block, argument *node, engineKey string, engine templates.Engine) {
	env, isSource := tree.Base, argument.key == "source"
	if isSource {
		env = p.Env
	}
	if own := block.setting("saltenv"); own != nil {
		env = own.text()
	}
	if own := block.setting(engineKey); own != nil {
		engine = templates.Engine(own.text())
	}
	for line, url := range argument.texts() {
		if env == "" || !strings.HasPrefix(url, "salt://") {
			continue
		}
		file, err := p.roots.Files.Open(env, url)
		switch {
		case errors.Is(err, fs.ErrNotExist) && (!isSource || argument.text() != ""): // of a list of sources, one is enough
			s.report(missingFile(p.at(line), p.roots.Files, env, url).knownBy(strings.TrimPrefix(url, "salt://")).since(id.line))
		case err == nil && slices.Contains([]templates.Engine{templates.Jinja, templates.Pongo2, templates.GoTemplate}, engine):
			s.template(sourceFile{file, p.roots}, engine, s.call.Config().Jinja)
		}
	}
}
