package eos

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"goproxy/drivers"
)

const showSessions = "show configuration sessions detail"

// sessionsModel covers the three forms in which releases report a commit timer.
type sessionsModel struct {
	Sessions map[string]struct {
		State    string  `json:"state"`
		CommitBy float64 `json:"commitBy"` // seconds of uptime in 4.28, of the epoch in 4.31
	} `json:"sessions"`
	TimerSession string  `json:"commitTimerSessionName"` // from 4.32
	TimerExpires float64 `json:"commitTimerExpireTime"`
}

func (c *conn) Status(ctx context.Context) (drivers.Status, error) {
	status, _, err := c.status(ctx)
	return status, err
}

func (c sessionConn) StatusWitnessed(ctx context.Context) (_ drivers.Status, system string, _ error) {
	const command = "show version"
	status, outputs, err := c.status(ctx, command)
	var version showVersion
	if len(outputs) > 0 && decode(command, outputs[0], &version) == nil && version.InternalVersion != "" {
		system = version.InternalVersion + " " + version.Model + " " + version.Serial + " " + version.SystemMAC
	}
	return status, system, err
}

// status also returns the outputs of some further commands, unless the switch has no digest or refuses them.
func (c *conn) status(ctx context.Context, further ...string) (drivers.Status, []string, error) {
	outputs, err := c.run(ctx, drivers.JSON, append([]string{showSessions, showDigest}, further...)...)
	if err != nil && len(outputs) == 0 { // older releases refuse only the digest
		return drivers.Status{}, nil, err
	}
	var model sessionsModel
	if err := decode(showSessions, outputs[0], &model); err != nil {
		return drivers.Status{}, nil, err
	}
	if model.Sessions == nil {
		return drivers.Status{}, nil, errors.New("the switch did not list its config sessions")
	}
	var digest struct{ Digest string }
	if len(outputs) > 1 {
		_ = decode(showDigest, outputs[1], &digest) // then the switch counts as having none
	}
	c.hasDigest.Store(digest.Digest != "")
	c.lacksDigest.Store(digest.Digest == "")
	return drivers.Status{Sessions: c.sessions(ctx, model), Digest: digest.Digest}, outputs[min(2, len(outputs)):], nil
}

func (c *conn) sessions(ctx context.Context, model sessionsModel) []drivers.Session {
	var sessions []drivers.Session
	if name := model.TimerSession; name != "" {
		sessions = append(sessions, drivers.Session{Name: name, State: drivers.UnderTimer, RevertAt: c.deadline(ctx, model.TimerExpires)})
		delete(model.Sessions, name)
	}
	for name, s := range model.Sessions {
		switch s.State {
		case "pending":
			sessions = append(sessions, drivers.Session{Name: name, State: drivers.Pending})
		case "pendingCommitTimer":
			sessions = append(sessions, drivers.Session{Name: name, State: drivers.UnderTimer, RevertAt: c.deadline(ctx, s.CommitBy)})
		case "completed", "committed":
			sessions = append(sessions, drivers.Session{Name: name, State: drivers.Committed})
		}
	}
	slices.SortFunc(sessions, func(a, b drivers.Session) int { return cmp.Compare(a.Name, b.Name) })
	return sessions
}

// deadline reads a timer's end, or gives the zero time if that cannot be known.
func (c *conn) deadline(ctx context.Context, seconds float64) time.Time {
	const longestUptime = 1e9 // 31 years, and long past as a date
	if seconds <= 0 {
		return time.Time{}
	}
	if seconds > longestUptime {
		return epoch(seconds)
	}
	var version showVersion
	outputs, err := c.run(ctx, drivers.JSON, "show version")
	if err != nil || decode("show version", outputs[0], &version) != nil || version.Booted <= 0 {
		return time.Time{}
	}
	return epoch(version.Booted + seconds)
}
