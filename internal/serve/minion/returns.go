package minion

import (
	"strings"
	"sync/atomic"

	"goproxy/internal/job"
	"goproxy/proxy"
	"goproxy/value"
)

// A result that no master has asked for has one of these in place of a jid.
const (
	jidRequested = "req"     // the master gives it one, and keeps it
	jidUncached  = "nocache" // it is only an event
)

// Returns is the way to the master's job cache for jobs that start here. Until
// [Start] has been given it, and without a master, it leads nowhere.
type Returns struct{ minion atomic.Pointer[minion] }

// ReturnToMaster has the results of a job returned to the master, to keep if cached is set.
func (r *Returns) ReturnToMaster(spec *job.Spec, cached bool) {
	switch m := r.minion.Load(); {
	case m == nil:
	case cached:
		spec.Ran = m.sendReturn(jidRequested)
	default:
		spec.Ran = m.sendReturn(jidUncached)
	}
}

// sendReturn returns a function that starts to deliver a run's result, and does not block.
func (m *minion) sendReturn(jid string) func(job.DeviceResult) {
	return func(run job.DeviceResult) {
		args := value.ListOf(run.Args.Positional)
		if run.Args.Keywords.Len() > 0 {
			args.Append(run.Args.Keywords)
		}
		load := value.NewDict("jid", jid, "fun", run.Function, "arg", value.Clone(args))
		j := &masterJob{minion: m, Publication: m.client.OwnJob(run.Device, load), jid: run.JID}
		result := j.result([]answer{answerOf(run)})
		if name, isScheduled := strings.CutPrefix(run.User, proxy.ScheduleUser); isScheduled {
			result.Set("schedule", name)
		}
		m.work.Go(func() { j.deliver(m.life, run.Device, result, nil) })
	}
}
