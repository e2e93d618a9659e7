package saltutil

import (
	"context"
	"fmt"
	"os"
	"strings"

	"goproxy/internal/salt/data"
	"goproxy/internal/salt/master"
	"goproxy/proxy"
	"goproxy/value"
)

// The signals that end a job, by their numbers on every system that Salt runs on.
const (
	sigInt  = 2
	sigKill = 9
	sigTerm = 15
)

func jobFunctions() []proxy.Function {
	jid := value.Required("jid")
	return []proxy.Function{
		proxy.Reads.Function("find_job", "Describe one of the master's jobs, if it is running on this device.", findJob, jid),
		proxy.Reads.Function("running", "List the master's jobs that are running on this device.", listRunning),
		proxy.Reads.Function("is_running", "List the master's running jobs whose function matches a glob.", isRunning, value.Required("fun")),
		proxy.Writes.Function("term_job", "Cancel one of the master's jobs. A change that is under way is first seen to its end.",
			cancelOne(sigTerm), jid),
		proxy.Writes.Function("kill_job", "Do the same as saltutil.term_job.", cancelOne(sigKill), jid),
		proxy.Writes.Function("signal_job", "Do as saltutil.term_job does, for the signal 2, 9 or 15.", signalJob, jid, value.Required("sig")),
		proxy.Writes.Function("term_all_jobs", "Cancel all of the master's jobs on this device.", cancelAll(sigTerm)),
		proxy.Writes.Function("kill_all_jobs", "Do the same as saltutil.term_all_jobs.", cancelAll(sigKill)),
	}
}

func jidOf(job master.Running) string { return value.Str(job.Load.Get("jid")) }

// others returns the master's jobs on the device, but for the one that asks.
func others(call *proxy.Call) (jobs []master.Running) {
	client := call.Source().Master()
	if client == nil {
		return nil
	}
	for _, other := range client.Running(call.ID()) {
		// The later functions of a compound job run as JID_N.
		if jid := jidOf(other); jid != call.JID() && !strings.HasPrefix(call.JID(), jid+"_") {
			jobs = append(jobs, other)
		}
	}
	return jobs
}

func describe(job master.Running) *value.Dict {
	description := value.NewDict("pid", os.Getpid())
	description.Update(job.Load.Clone())
	return description
}

func findJob(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	for _, other := range others(call) {
		if jidOf(other) == args.Text("jid") {
			return describe(other), nil
		}
	}
	return &value.Dict{}, nil
}

func listRunning(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	return runningAs(call, "*"), nil
}

func isRunning(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	return runningAs(call, args.Text("fun")), nil
}

func runningAs(call *proxy.Call, pattern string) *value.List {
	list := &value.List{}
	for _, other := range others(call) {
		if data.Glob(pattern, value.Str(other.Load.Get("fun"))) {
			list.Append(describe(other))
		}
	}
	return list
}

func cancel(job master.Running, signal int) string {
	job.Cancel(fmt.Errorf("the master has cancelled the job with signal %d: %w", signal, context.Canceled))
	return fmt.Sprintf("Signal %d sent to job %s at pid %d", signal, jidOf(job), os.Getpid())
}

func cancelOne(signal int) proxy.Body {
	return func(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
		for _, other := range others(call) {
			if jidOf(other) == args.Text("jid") {
				return cancel(other, signal), nil
			}
		}
		return "", nil
	}
}

func signalJob(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	signal, err := args.Int("sig")
	if err != nil {
		return nil, err
	}
	if signal != sigInt && signal != sigKill && signal != sigTerm {
		return nil, fmt.Errorf("a job is no process of its own, so it takes only the signals that end it (2, 9 and 15), not %d", signal)
	}
	return cancelOne(signal)(ctx, call, args)
}

func cancelAll(signal int) proxy.Body {
	return func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		messages := &value.List{}
		for _, other := range others(call) {
			messages.Append(cancel(other, signal))
		}
		return messages, nil
	}
}
