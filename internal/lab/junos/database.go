package junos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"goproxy/internal/lab/internal/farend"
	"goproxy/internal/lab/junos/internal/config"
)

const (
	maxRollback        = 49
	defaultConfirmTime = 10 * time.Minute
	firstProcessID     = 4000
)

// problems are the errors and warnings of one operation.
type problems = []*config.Problem

func refusal(format string, args ...any) problems {
	return problems{{Message: fmt.Sprintf(format, args...)}}
}

func badWord(word string) problems {
	return problems{{Message: "syntax error" + config.Unknown, Element: word}}
}

func failed(issues problems) bool {
	return slices.ContainsFunc(issues, func(p *config.Problem) bool { return !p.Warning })
}

// A revision is a committed config, which never changes.
type revision struct {
	config       *config.Node
	number       int
	at           time.Time
	user, client string
	log          string
	confirmIn    time.Duration
}

func (r revision) id() string { return fmt.Sprintf("re0-%d-%d", r.at.Unix(), r.number+1) }

// comment is Junos's own note on a commit, as opposed to the user's log.
func (r revision) comment() string {
	if r.confirmIn == 0 {
		return ""
	}
	return fmt.Sprintf("commit confirmed, rollback in %dmins", r.confirmIn/time.Minute)
}

// activate makes a revision the running config and the shared candidate.
func (s *Switch) activate(r revision) {
	s.farEnds = s.farEnds.Remember(farend.SettingsOf(s.bgpPeers()))
	r.number = s.history[0].number + 1
	s.history = slices.Insert(s.history[:min(len(s.history), maxRollback)], 0, r)
	s.candidate, s.deadline = r.config.Clone(), time.Time{}
	if r.confirmIn > 0 {
		s.deadline = r.at.Add(r.confirmIn)
	}
}

func (s *Switch) modified() bool { return !s.candidate.Equal(s.running()) }

// earlier returns the config with the given rollback number.
func (s *Switch) earlier(number string) (*config.Node, problems) {
	n, err := strconv.Atoi(number)
	switch {
	case err != nil || n < 0 || n > maxRollback:
		return nil, refusal("Value %s is not within range (0..%d)", number, maxRollback)
	case n >= len(s.history):
		return nil, refusal("file does not exist: /config/juniper.conf.%d.gz", n)
	}
	return s.history[n].config, nil
}

// A session is one login. Its methods need the switch's mutex.
type session struct {
	*Switch
	user, client  string
	pid           int
	since         time.Time
	private, base *config.Node // a private copy, and what it was copied from
	configuring   bool         // only the console has modes
}

func (s *Switch) newSession(user, client string) *session {
	s.sessions++
	return &session{Switch: s, user: user, client: client, pid: firstProcessID + s.sessions, since: s.options.Now()}
}

// working returns the config that the session's loads change.
func (s *session) working() *config.Node { return cmp.Or(s.private, s.candidate) }

func (s *session) lockedOut() problems {
	if s.holder == nil || s.holder == s {
		return nil
	}
	return s.lockNotice()
}

func (s *session) lockNotice() problems {
	return refusal("\nconfiguration database locked by:\n  %s terminal (pid %d) on since %s\n      exclusive [edit]\n",
		s.holder.user, s.holder.pid, stamp(s.holder.since))
}

func (s *session) takeLock() problems {
	switch {
	case s.holder != nil:
		return s.lockNotice()
	case s.modified():
		return refusal("\nconfiguration database modified\n")
	}
	s.holder = s
	return nil
}

// releaseLock also drops the changes that were not committed.
func (s *session) releaseLock() problems {
	if s.holder != s {
		return refusal("configuration database is not locked by this session")
	}
	s.holder, s.candidate = nil, s.running().Clone()
	return nil
}

func (s *session) openPrivate() problems {
	switch {
	case s.holder != nil:
		return s.lockNotice()
	case s.modified():
		return refusal("shared configuration database modified")
	case s.private == nil:
		s.private, s.base = s.running().Clone(), s.running()
	}
	return problems{{Message: "uncommitted changes will be discarded on exit", Warning: true}}
}

// leave gives up the lock and the private copy. Changes made without either stay in the shared candidate.
func (s *session) leave() {
	if s.holder == s {
		s.releaseLock()
	}
	s.private, s.base, s.configuring = nil, nil, false
}

func (s *session) load(action, text string) problems {
	if issues := s.lockedOut(); issues != nil {
		return issues
	}
	switch action {
	case "set":
		return s.working().LoadSet(text)
	case "override", "update":
		*s.working() = *config.New()
	case "merge", "replace":
	default:
		return badWord(action)
	}
	return s.working().LoadText(text, action == "replace")
}

func (s *session) rollback(number string) problems {
	earlier, issues := s.earlier(number)
	if issues = append(issues, s.lockedOut()...); issues != nil {
		return issues
	}
	if *s.working() = *earlier.Clone(); s.private != nil {
		s.base = s.running()
	}
	return nil
}

// commitOptions are the arguments of a commit.
type commitOptions struct {
	checkOnly bool
	log       string
	confirmIn time.Duration
}

func (s *session) commit(o commitOptions) problems {
	if issues := s.lockedOut(); issues != nil {
		return issues
	}
	next := s.candidate
	if s.private != nil {
		if o.confirmIn > 0 {
			return refusal("commit confirmed is not supported for a private configuration")
		} else if s.modified() {
			return refusal("shared configuration database modified")
		}
		next = s.running().Clone()
		next.Patch(s.base, s.private)
	}
	if issues := next.Check(); issues != nil {
		return append(issues, refusal("configuration check-out failed")...)
	}
	if o.checkOnly {
		s.deadline = time.Time{}
		return nil
	}
	if s.stuck != "" {
		next.LoadSet(s.stuck)
	}
	s.failsIn--
	if s.failsIn != 0 || s.failsLate {
		s.activate(revision{config: next, at: s.options.Now(), user: s.user, client: s.client, log: o.log, confirmIn: o.confirmIn})
	}
	if s.failsIn == 0 {
		return refusal("remote commit-configuration failed on fpc1")
	}
	if s.private != nil {
		s.private, s.base = next.Clone(), next
	}
	return nil
}

// FailCommit has a commit fail after so many others have passed. If it fails late, as on
// one member of a stack, it is in the running config and the history all the same.
func (s *Switch) FailCommit(after int, late bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failsIn, s.failsLate = after+1, late
}

// Stick has what some set commands make outlast every commit, which reports success all the same.
func (s *Switch) Stick(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stuck = text
}

// confirmTime reads the timeout of a confirmed commit, and rounds it up to whole minutes.
func confirmTime(text string, unit time.Duration) (time.Duration, problems) {
	if text == "" {
		return defaultConfirmTime, nil
	}
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil || n == 0 {
		return 0, refusal("Value %s is not within range (1..65535)", text)
	}
	return (time.Duration(n)*unit + time.Minute - 1).Truncate(time.Minute), nil
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 MST") }
