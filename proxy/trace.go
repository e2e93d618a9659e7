package proxy

import (
	"context"

	"goproxy/drivers"
	"goproxy/templates"
	"goproxy/value"
)

// Trace returns what follows the call's data into config text. It is nil in a call that renders none.
func (c *Call) Trace() *templates.Trace { return c.trace }

// Syntax returns the language of the call's device, or nil if no login names its platform.
func (c *Call) Syntax(ctx context.Context) drivers.Syntax {
	if c.conn != nil {
		return c.conn.login.driver.Syntax
	}
	if c.syntax == nil {
		l, _ := c.login(ctx) // a call that needs the login has been told what is wrong with it
		c.syntax = l.driver.Syntax
	}
	return c.syntax
}

// traceArguments has the trace follow the values that YAML changed on a command line.
func (c *Call) traceArguments(args value.Args, written *value.Args) {
	const where = "the command line"
	if written == nil || c.trace == nil {
		return
	}
	// A command may have added arguments of its own since it read them.
	if len(written.Positional) == len(args.Positional) {
		for i, v := range args.Positional {
			args.Positional[i] = c.trace.AddWritten(v, written.Positional[i], where)
		}
	}
	for name, v := range args.Keywords.All() {
		args.Keywords.Set(name, c.trace.AddWritten(v, written.Keywords.Get(name), where))
	}
}
