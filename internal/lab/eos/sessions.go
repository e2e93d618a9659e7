package eos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

const (
	defaultMaxPending   = 5
	defaultMaxCompleted = 1
	sessionLifetime     = 24 * time.Hour
	// maxUsedNames is how many names of committed sessions stay unusable after the sessions are gone.
	maxUsedNames = 256
)

type sessionState int

const (
	pending sessionState = iota
	underTimer
	completed
	gone
)

// A session is a whole copy of the running config as it was when the session opened.
// That is why its commit undoes what others have changed since.
type session struct {
	name, description string
	state             sessionState
	config            *config.Config
	replaces          bool // it started again from a clean config
	opened, finished  time.Time
	committer         string
}

type commitTimer struct {
	session  *session
	deadline time.Time
	before   *config.Config
}

func (s *Switch) findSession(name string) *session {
	return first(s.sessions, func(other *session) bool { return other.name == name })
}

func (s *Switch) countSessions(state sessionState) int {
	n := 0
	for _, session := range s.sessions {
		if session.state == state {
			n++
		}
	}
	return n
}

// limit reads a "service configuration" setting.
func (s *Switch) limit(setting string, fallback int) int {
	return s.running.Top().Number("service configuration "+setting+" ", fallback)
}

func (s *Switch) maxPending() int   { return s.limit("session max pending", defaultMaxPending) }
func (s *Switch) maxCompleted() int { return s.limit("session max completed", defaultMaxCompleted) }

func (s *Switch) expire(now time.Time) {
	if s.timer != nil && !now.Before(s.timer.deadline) {
		s.discard(s.timer.session)
	}
	for i := len(s.sessions) - 1; i >= 0; i-- {
		if session := s.sessions[i]; session.state == pending && now.Sub(session.opened) >= sessionLifetime {
			s.discard(session)
		}
	}
}

// discard removes a session. If it is under a timer, the whole earlier config comes back.
func (s *Switch) discard(target *session) {
	if target.state == underTimer {
		s.logEnd(slices.MinFunc([]time.Time{s.options.Now(), s.timer.deadline}, time.Time.Compare), true)
		s.running, s.timer, s.replaced = s.timer.before, nil, savedConfig{}
	}
	target.state = gone
	s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == target })
}

func (s *Switch) openSession(name string) (*session, error) {
	existing := s.findSession(name)
	switch {
	case existing != nil && existing.state == pending:
		return existing, nil
	case existing != nil && existing.state == underTimer:
		return nil, failed("Cannot enter session %s (session is pending commit timer)", name)
	case existing != nil || slices.Contains(s.usedNames, name):
		return nil, failed("Cannot enter session %s (already completed)", name)
	case s.countSessions(pending) >= s.maxPending():
		return nil, failed("Maximum number of pending sessions has been reached. Please commit or abort previous sessions to continue.")
	}
	opened := &session{name: name, config: s.running.Copy(), opened: s.options.Now()}
	s.sessions = append(s.sessions, opened)
	return opened, nil
}

// commit commits a session, confirms it, or with a timeout starts or restarts its timer.
func (s *Switch) commit(target *session, user string, timeout time.Duration) error {
	if s.timer != nil && s.timer.session != target {
		return failed("Cannot commit session %s (another session %s is pending commit timer)", target.name, s.timer.session.name)
	}
	now := s.options.Now()
	if target.state == pending {
		if err := target.config.Merge(s.stuck); err != nil {
			return err
		}
		s.timer = &commitTimer{session: target, before: s.running.Copy()}
		s.install(target.config, user)
		s.logBegin(target.name, now)
		s.syslog("CONFIG_SESSION_COMMIT_SUCCESS", "User %s committed configuration session %s successfully on %s", user, target.name, terminalOf)
		target.config = target.config.Copy()
		if s.watch != nil {
			s.watch(target.name, s.running.String())
		}
	}
	target.committer, target.finished = user, now
	if timeout > 0 {
		target.state, s.timer.deadline = underTimer, now.Add(timeout)
		return nil
	}
	s.timer = nil
	s.logEnd(now, false)
	s.complete(target)
	return nil
}

func (s *Switch) complete(target *session) {
	// Moving it to the end keeps completed sessions in the order of their commits.
	s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == target })
	target.state, s.sessions = completed, append(s.sessions, target)
	for limit := s.maxCompleted(); s.countSessions(completed) > limit; {
		s.discard(first(s.sessions, func(other *session) bool { return other.state == completed }))
	}
	s.usedNames = append(s.usedNames, target.name)
	s.usedNames = slices.Delete(s.usedNames, 0, max(0, len(s.usedNames)-maxUsedNames))
}

// install makes next the running config, after a checkpoint of the present one.
func (s *Switch) install(next *config.Config, user string) {
	s.rememberFarEnds()
	s.replaced = s.save(s.running, user)
	s.addCheckpoint(s.checkpointName(), s.replaced)
	if !s.running.Equal(next) {
		s.commits++
	}
	s.running = next
}

func (c *cli) configureSession(in call) (reply, error) {
	var name string
	if len(in.words) > 2 {
		name = in.words[2]
	} else {
		name = fmt.Sprintf("sess-%d", c.sw.nextSerial())
	}
	opened, err := c.sw.openSession(name)
	if err != nil {
		return reply{}, err
	}
	if len(in.words) > 4 {
		opened.description = strings.Join(in.words[4:], " ")
	}
	c.enter(opened)
	return reply{}, nil
}

func (s *Switch) nextSerial() int {
	s.serial++
	return s.serial - 1
}

func (c *cli) finishNamed(in call) (reply, error) {
	name, action := in.words[2], in.words[3:]
	target := c.sw.findSession(name)
	switch {
	case target == nil:
		return reply{}, failed("Cannot %s session %s (session does not exist)", action[0], name)
	case target.state == completed:
		return reply{}, failed("Cannot %s session %s (already completed)", action[0], name)
	}
	return reply{}, c.finish(target, action)
}

func (c *cli) finishCurrent(in call) (reply, error) { return reply{}, c.finish(c.session, in.words) }

// finish carries out "abort", "commit" or "commit timer HH:MM:SS".
func (c *cli) finish(target *session, action []string) error {
	var timeout time.Duration
	if len(action) > 1 {
		if timeout = parseTimeout(action[2]); timeout == 0 {
			return &refusal{kindInvalid, "Invalid input (the timer must be from 00:00:01 to 23:59:59)"}
		}
	}
	if action[0] == "abort" {
		c.sw.discard(target)
	} else if err := c.sw.commitOrFail(target, c.user, timeout); err != nil {
		return err
	}
	c.leave()
	return nil
}

// parseTimeout reads HH:MM:SS, and returns 0 for anything else.
func parseTimeout(text string) time.Duration {
	t, err := time.Parse(time.TimeOnly, text)
	if err != nil {
		return 0
	}
	return t.Sub(t.Truncate(24 * time.Hour))
}

func (c *cli) deleteSession(in call) (reply, error) {
	if target := c.sw.findSession(in.last()); target != nil {
		c.sw.discard(target)
	}
	return reply{}, nil
}

func (c *cli) rollbackClean(call) (reply, error) {
	c.session.config, c.session.replaces = c.sw.factory.Clean(), true
	c.enter(c.session)
	return reply{}, nil
}

func (c *cli) showSessions(in call) (reply, error) {
	s := c.sw
	sessions := object{}
	model := object{"sessions": sessions, "maxSavedSessions": s.maxCompleted(), "maxOpenSessions": s.maxPending()}
	var text strings.Builder
	fmt.Fprintf(&text, "Maximum number of completed sessions: %d\nMaximum number of pending sessions: %d\n\n", s.maxCompleted(), s.maxPending())
	const row = "  %-30s %-20s %s\n"
	fmt.Fprintf(&text, row+row, "Name", "State", "User", "----", "-----", "----")
	for _, session := range s.sessions {
		if session.state != completed || in.last() == "detail" {
			sessions[session.name] = s.sessionModel(session)
			fmt.Fprintf(&text, row, session.name, s.stateName(session.state), session.committer)
		}
	}
	if s.options.Release == Release432 {
		model["mergeOnCommit"], model["saveToStartupConfigOnCommit"] = false, false
		if s.timer != nil {
			model["commitTimerSessionName"] = s.timer.session.name
			model["commitTimerExpireTime"] = epochSeconds(s.timer.deadline)
		}
	}
	return reply{text: text.String(), model: model}, nil
}

func (s *Switch) sessionModel(session *session) object {
	model := object{
		"state":       s.stateName(session.state),
		"commitUser":  session.committer,
		"description": session.description,
		"instances":   object{},
	}
	switch {
	case session.state == completed:
		model["completedTime"] = epochSeconds(session.finished)
	case session.state == underTimer && s.options.Release == Release428:
		model["commitBy"] = s.timer.deadline.Sub(s.booted).Seconds()
	case session.state == underTimer && s.options.Release == Release431:
		model["commitBy"] = epochSeconds(s.timer.deadline)
	}
	return model
}

func (s *Switch) stateName(state sessionState) string {
	switch {
	case state == pending:
		return "pending"
	case s.options.Release == Release432:
		return "committed"
	case state == underTimer:
		return "pendingCommitTimer"
	default:
		return "completed"
	}
}

func epochSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
