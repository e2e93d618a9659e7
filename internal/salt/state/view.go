package state

import (
	"slices"

	"goproxy/value"
)

// Verify reports the mistakes that the files have before they are linked.
func (source *Source) Verify() error {
	var p problems
	p.verify(source)
	return p.err()
}

// High returns the files as state.show_sls and state.show_highstate give them.
func (source *Source) High() *value.Dict {
	high := &value.Dict{}
	for _, d := range source.declarations {
		high.Set(d.id, d.view())
	}
	if len(source.extensions) > 0 {
		extensions := &value.List{}
		for _, d := range source.extensions {
			extensions.Append(value.NewDict(d.id, d.view()))
		}
		high.Set("__extend__", extensions)
	}
	if len(source.exclusions) > 0 {
		high.Set("__exclude__", value.NewList(source.exclusions...))
	}
	return high.Clone()
}

func (d *declaration) view() *value.Dict {
	body := &value.Dict{}
	for _, b := range d.blocks {
		items := value.NewList(slices.Clone(b.written)...)
		if b.dotted {
			items.Append(b.function)
		}
		if b.autoOrder != 0 {
			items.Append(value.NewDict("order", b.autoOrder))
		}
		body.Set(b.module, items)
	}
	body.Set("__sls__", d.sls)
	body.Set("__env__", d.env)
	return body
}

// Low returns the files' states as state.show_low_sls gives them: sorted, but
// without extend, exclude, use or the _in requisites applied.
func (source *Source) Low() (*value.List, error) {
	var p problems
	p.verify(source)
	steps := p.expand(source.declarations)
	if err := p.err(); err != nil {
		return nil, err
	}
	return low(steps), nil
}

// Low returns the program as state.show_lowstate gives it.
func (p *Program) Low() *value.List { return low(p.steps) }

// Files returns the SLS names of the program's states, by their order.
func (p *Program) Files() (names []string) {
	listed := map[string]bool{}
	for _, s := range p.steps {
		if !listed[s.sls] {
			listed[s.sls] = true
			names = append(names, s.sls)
		}
	}
	return names
}

func low(steps []*step) *value.List {
	chunks := &value.List{}
	for _, s := range steps {
		chunk := value.NewDict("state", s.module, "name", s.name, "__sls__", s.sls, "__env__", s.env, "__id__", s.id)
		for key, v := range s.args.All() {
			if key != "name" && key != "names" && key != "state" {
				chunk.Set(key, v)
			}
		}
		for _, c := range s.clauses {
			chunk.Set(c.String(), c.view())
		}
		if s.nameIndex > 0 && !s.args.Has("order") {
			chunk.Set("name_order", s.nameIndex)
		}
		chunk.Set("order", s.order)
		chunk.Set("fun", s.function)
		chunks.Append(chunk.Clone())
	}
	return chunks
}

func (c clause) view() *value.List {
	entries := &value.List{}
	for _, t := range c.targets {
		var entry any = t.name
		if !t.bare {
			entry = value.NewDict(t.module, t.name)
		}
		for range 1 + t.echoes {
			entries.Append(entry)
		}
	}
	return entries
}

// HasID reports whether the files declare an ID.
func (source *Source) HasID(id string) bool { return source.byID[id] != nil }
