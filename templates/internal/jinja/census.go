package jinja

import (
	"unsafe"

	"goproxy/templates/internal/engine"
	"goproxy/value"
)

// container is an object of ours that keeps values alive.
type container interface {
	contents(c *census)
}

// census adds up the memory that can be reached from some values.
type census struct {
	seen         map[any]struct{}
	pending      []any
	bytes, nodes int
}

func (r *render) takeCensus() {
	c := census{seen: map[any]struct{}{}}
	c.add(r.request.Vars)
	c.add(r.memory.held...)
	for _, t := range r.templates {
		c.bytes += t.size
		if t.module != nil {
			c.add(t.module)
		}
	}
	for f := r.top; f != nil; f = f.caller {
		c.bytes += f.fresh
		c.add(f.scope, f.out)
	}
	c.finish()
	r.memory.alive, r.memory.made = c.bytes, 0
	check(r.meter.Reserve(c.bytes))
	r.spend(c.nodes + elementCost*len(c.seen))
}

func (c *census) add(values ...any) {
	for _, v := range values {
		c.nodes++
		switch v := v.(type) {
		case string:
			c.addText(v)
		case value.Bytes:
			c.addText(string(v))
		case value.Tuple:
			if len(v) > 0 && c.isNew(&v[0]) {
				c.pending = append(c.pending, v)
			}
		case *value.List, *value.Dict, *value.Set, *engine.Buffer, container:
			if c.isNew(v) {
				c.pending = append(c.pending, v)
			}
		default:
			c.bytes += elementSize/2 + sizeOf(v)
		}
	}
}

func (c *census) addText(text string) {
	type address struct {
		start  *byte
		length int
	}
	if len(text) < longText || c.isNew(address{unsafe.StringData(text), len(text)}) {
		c.bytes += elementSize + len(text)
	}
}

func (c *census) isNew(identity any) bool {
	before := len(c.seen)
	c.seen[identity] = struct{}{}
	return len(c.seen) > before
}

// finish follows what has been added. It does not recurse, as values may nest to any depth.
func (c *census) finish() {
	for len(c.pending) > 0 && c.bytes <= engine.MaxMemory {
		v := c.pending[len(c.pending)-1]
		c.pending = c.pending[:len(c.pending)-1]
		c.bytes += entrySize + sizeOf(v) // its entry in seen takes memory too
		switch v := v.(type) {
		case *value.Dict:
			for key, item := range v.All() {
				c.add(key, item)
			}
		case *value.Set:
			c.add(v.Members()...)
		case *engine.Buffer:
			c.bytes += v.Len()
		case container:
			v.contents(c)
		default:
			items, _ := value.Items(v)
			c.add(items...)
		}
	}
}

func (s *scope) contents(c *census) {
	if s == nil {
		return
	}
	c.add(s.parent)
	for _, slot := range s.slots {
		c.add(slot.value)
	}
}
