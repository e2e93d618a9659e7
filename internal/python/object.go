package python

import (
	"context"

	"goproxy/templates"
	"goproxy/value"
)

// object is a function of Python's, or another object that is no data. It is a [templates.Foreign] while its worker lives.
type object struct {
	worker         *worker
	number         int
	typeName, text string
	isFalse        bool
}

var _ templates.Foreign = (*object)(nil)

func (o *object) TypeName() string { return o.typeName }
func (o *object) String() string   { return o.text }
func (o *object) IsFalse() bool    { return o.isFalse }

// ask makes a request about the object. Without a template's view of the job, Python can only read.
func (o *object) ask(ctx context.Context, caller templates.Functions, verb string, args ...any) (any, error) {
	host := o.worker.lastHost.ReadOnly()
	if maker, is := caller.(HostMaker); is {
		host = maker.PythonHost()
	}
	return o.worker.call(ctx, host, nil, verb, append([]any{o}, args...)...)
}

func (o *object) CallFrom(ctx context.Context, caller templates.Functions, args value.Args) (any, error) {
	return o.ask(ctx, caller, "invoke", value.Tuple(args.Positional), pairsOf(args.Keywords))
}

func (o *object) Call(ctx context.Context, args value.Args) (any, error) {
	return o.CallFrom(ctx, nil, args)
}

func (o *object) Member(name string) (_ any, found bool, _ error) {
	answer, err := o.ask(o.worker.session.ctx, nil, "member", name)
	if items, _ := answer.(value.Tuple); len(items) > 0 {
		return items[0], true, err
	}
	return nil, false, err
}

func (o *object) Contains(item any) (bool, error) {
	answer, err := o.ask(o.worker.session.ctx, nil, "contains", item)
	return answer == true, err
}

func (o *object) Items() ([]any, error) {
	answer, err := o.ask(o.worker.session.ctx, nil, "items")
	items, _ := answer.(value.Tuple)
	return items, err
}
