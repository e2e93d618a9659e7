package minion

import (
	"strings"

	"goproxy/internal/job"
	"goproxy/proxy"
	"goproxy/value"
)

// A result that no master has asked for has one of these in place of a jid.
const (
	jidRequested = "req"     // the master gives it one, and keeps it
	jidUncached  = "nocache" // it is only an event
)

// returnToMaster is a [schedule.ReturnToMaster].
func (m *minion) returnToMaster(spec *job.Spec, cached bool) {
	if spec.Ran = m.sendReturn(jidUncached); cached {
		spec.Ran = m.sendReturn(jidRequested)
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
