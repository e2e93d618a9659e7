package proxy

import (
	"context"

	"goproxy/drivers"
	"goproxy/templates"
	"goproxy/value"
)

// Trace returns what follows the job's data into config text. It is nil in a job that renders none.
func (j *Job) Trace() *templates.Trace { return j.trace }

// Syntax returns the language of the job's device, or nil if no login names its platform.
func (j *Job) Syntax(ctx context.Context) drivers.Syntax {
	if j.link != nil {
		return j.link.login.driver.Syntax
	}
	if j.syntax == nil {
		l, _ := j.login(ctx) // a job that needs the login has been told what is wrong with it
		j.syntax = l.driver.Syntax
	}
	return j.syntax
}

// traceConfig starts the trace on which those of a snapshot's jobs build.
func (j *Job) traceConfig() *templates.Trace {
	j.trace = templates.NewTrace(nil)
	for _, m := range j.Config().Misreads {
		j.trace.Add(m.Misread, m.Where)
	}
	return j.trace
}

// traceArguments has the trace follow the values that YAML changed on a command line.
func (j *Job) traceArguments(args value.Args, written *value.Args) {
	const where = "the command line"
	if written == nil || j.trace == nil {
		return
	}
	// A command may have added arguments of its own since it read them.
	if len(written.Positional) == len(args.Positional) {
		for i, v := range args.Positional {
			args.Positional[i] = j.trace.AddWritten(v, written.Positional[i], where)
		}
	}
	for name, v := range args.Keywords.All() {
		args.Keywords.Set(name, j.trace.AddWritten(v, written.Keywords.Get(name), where))
	}
}
