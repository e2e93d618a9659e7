package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"goproxy/templates/internal/engine"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

// compiledSize is about how many bytes of memory a byte of source takes once it is compiled.
const compiledSize = 4

// template is a file as one render knows it.
type template struct {
	name, file string
	size       int
	program    *program
	fault      error   // why there is no program
	parsed     *parsed // what was last read from it as data
	module     *module // once it has been imported without context
}

func newTemplate(src engine.Source) *template {
	return &template{name: src.Name, file: src.File(), size: compiledSize * len(src.Text)}
}

// location is what Salt's loader notes of the last file that it read. A file that is
// imported without context sees it as tplfile, tpldir and tpldot.
type location struct {
	file, dir, dotted string
}

func (l *location) move(written, resolved string) {
	dir := l.dir
	if l.file = written; !engine.IsRelative(written) {
		dir, _ = path.Split(resolved)
		dir = strings.TrimSuffix(dir, "/")
	}
	l.dir, l.dotted = cmp.Or(dir, "."), strings.ReplaceAll(dir, "/", ".")
}

func (l *location) scope() *scope {
	s := newOutermostScope(nil, &layout{names: []string{"tplfile", "tpldir", "tpldot"}, hiding: make([]bool, 3)})
	for i, text := range [...]string{l.file, l.dir, l.dotted} {
		s.set(i, text)
	}
	return s
}

// find returns the template that e names, or the first that exists if it names several.
// If none does, that is an error unless the template is optional: then the result is nil.
func (f *frame) find(e expression, optional bool) *template {
	line := f.line
	v := f.value(e)
	f.line = line
	_, several := value.Items(v)
	var tried []string
	for _, choice := range value.OneOrMany(v) {
		if several && python.Defined(choice) != nil {
			continue
		}
		name := must(python.As[string](choice, "the name of a template"))
		if t := f.open(name, !optional && !several); t != nil {
			return t
		}
		tried = append(tried, name)
	}
	if !optional {
		check(&engine.NotFoundError{Names: tried})
	}
	return nil
}

// open finds a template as Salt does, which takes a relative name from the folder of the
// last file that it read, and remembers each name's first meaning. Where that would end
// the render, a required file is also looked for beside the one that names it.
func (f *frame) open(name string, required bool) *template {
	t := f.load(name, engine.Resolve(f.location.dir, name))
	if !engine.IsRelative(name) {
		return t
	}
	beside := engine.Resolve(path.Dir(f.template.name), name)
	switch {
	case t == nil && required:
		return f.load(beside, beside)
	case t != nil && t.name != beside && f.exists(beside):
		f.warn(f.position(), fmt.Sprintf("as in Salt, '%s' means %s here, not %s", name, t.name, beside))
	}
	return t
}

func (f *frame) exists(name string) bool {
	_, err := f.request.Load(f.ctx, name)
	return err == nil
}

// load returns nil for a template that does not exist.
func (f *frame) load(written, resolved string) *template {
	if t, ok := f.templates[written]; ok {
		f.spend(lengthOf(written))
		return t
	}
	f.spend(loadCost + len(resolved))
	if f.location.dir == "" && engine.IsRelative(written) {
		return nil
	}
	f.location.move(written, resolved)
	src, err := f.request.Load(f.ctx, resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	check(err)
	t := newTemplate(src)
	t.program, t.fault = f.engine.compile(programKey{text: src.Text, firstLine: 1, syntax: f.syntax})
	if f.templates == nil {
		f.templates = map[string]*template{}
	}
	f.templates[written] = t
	f.keep(t.size)
	return t
}
