package state

import (
	"errors"
	"fmt"

	"goproxy/internal/salt/render"
	"goproxy/templates"
)

// origin is the place in a rendered file where something was written. Finding
// its line is put off until someone asks. A nil origin is the command line.
type origin struct {
	document *render.Document
	parent   *origin
	key      any
}

// child returns the origin of a key or an index within o.
func (o *origin) child(key any) *origin {
	if o == nil {
		return nil
	}
	return &origin{document: o.document, parent: o, key: key}
}

func (o *origin) path() []any {
	if o.parent == nil {
		return nil
	}
	return append(o.parent.path(), o.key)
}

func (o *origin) position() templates.Position {
	if o == nil {
		return templates.Position{}
	}
	return o.document.Position(o.path()...)
}

// problems gathers the mistakes in a tree, so that one compile reports them all.
type problems struct {
	errs []error
	warn func(templates.Position, string) // may be nil
}

func (p *problems) errorf(at *origin, format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if at != nil {
		err = &templates.Error{Position: at.position(), Err: err}
	}
	p.errs = append(p.errs, err)
}

func (p *problems) warnf(at *origin, format string, args ...any) {
	if p.warn != nil {
		p.warn(at.position(), fmt.Sprintf(format, args...))
	}
}

func (p *problems) err() error { return errors.Join(p.errs...) }
