package check

import (
	"path"
	"slices"
	"strings"

	"goproxy/internal/lazy"
	"goproxy/internal/salt/tree"
)

var (
	placeholderRead  = lazy.Regexp(`grains(?:__)?[.\w'"\[\]( ]{0,12}?\b(model|serial|version|interfaces|hostname|uptime)\b`)
	placeholderValue = lazy.Regexp(`['"/.](unknown)['"/.]|'0\.0\.0'`)
	assignment       = lazy.Regexp(`\b(?:set|for)\s+([\w, ]+?)\s*(?:=|\bin\b)`)
	word             = lazy.Regexp(`\w+`)
)

// blamePlaceholders marks a failure that placeholder grains may have caused. It becomes a
// warning if its own line depends on one, and stays an error if only its file does.
func (d *deviceCheck) blamePlaceholders(f Finding) Finding {
	const hint = " (this may only be because the device was never contacted, and its grains are placeholders)"
	text := d.textOf(f.File)
	switch {
	case placeholderValue().MatchString(f.Message) || dependsOnPlaceholder(text, f.Line):
		f.Severity, f.Message = Warning, f.Message+hint
	case placeholderRead().MatchString(text):
		f.Message += hint
	}
	return f
}

// dependsOnPlaceholder reports whether a line reads such a grain, or a variable that was set from one.
func dependsOnPlaceholder(text string, number int) (depends bool) {
	lines, derived := strings.Split(text, "\n"), map[string]bool{}
	for _, line := range lines[:min(number, len(lines))] {
		tags := strings.Join(tagPattern().FindAllString(line, -1), " ")
		depends = placeholderRead().MatchString(line) ||
			slices.ContainsFunc(word().FindAllString(tags, -1), func(name string) bool { return derived[name] })
		if targets := assignment().FindStringSubmatch(tags); targets != nil && depends {
			for _, name := range word().FindAllString(targets[1], -1) {
				derived[name] = true
			}
		}
	}
	return depends
}

func lineOf(text string, number int) string {
	if lines := strings.Split(text, "\n"); number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// textOf returns the text of the file that messages show by that path, or "".
func (d *deviceCheck) textOf(shown string) string {
	for _, files := range append([]*tree.Snapshot{d.call.Renderer().Files}, d.call.Source().PillarTrees()...) {
		for _, env := range append(files.EnvsInUse(d.call.Config().StateTop), tree.Base) {
			for _, name := range files.Names(env) {
				if !strings.HasSuffix(shown, path.Base(name)) {
					continue
				}
				if file, _ := files.Read(env, name); file.Path == shown {
					return file.Text
				}
			}
		}
	}
	return ""
}
