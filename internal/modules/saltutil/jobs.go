package saltutil

import (
	"context"
	"os"

	"goproxy/internal/salt/master"
	"goproxy/proxy"
	"goproxy/value"
)

func jobFunctions() []proxy.Function {
	return []proxy.Function{{
		Name: "find_job", Doc: "Describe one of the master's jobs, if it is running on this device.",
		Params: value.Params{value.Required("jid")}, Effect: proxy.Reads, Standalone: true, Run: findJob,
	}, {
		Name: "running", Doc: "List the master's jobs that are running on this device.",
		Effect: proxy.Reads, Standalone: true, Run: listRunning,
	}}
}

func running(job *proxy.Job) []master.Running {
	if job.Master() == nil {
		return nil
	}
	return job.Master().Running(job.ID())
}

func describe(job master.Running) *value.Dict {
	description := value.NewDict("pid", os.Getpid())
	description.Update(job.Load.Clone())
	return description
}

func findJob(_ context.Context, job *proxy.Job, args value.Bound) (any, error) {
	for _, other := range running(job) {
		if value.Str(other.Load.Get("jid")) == args.Text("jid") {
			return describe(other), nil
		}
	}
	return &value.Dict{}, nil
}

func listRunning(_ context.Context, job *proxy.Job, _ value.Bound) (any, error) {
	list := &value.List{}
	for _, other := range running(job) {
		if value.Str(other.Load.Get("jid")) != job.JID() {
			list.Append(describe(other))
		}
	}
	return list, nil
}
