package junos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/junos/internal/show"
	"goproxy/internal/lazy"
)

// logPrefix starts our log messages, which go on with keys and values:
//
//	goproxy: session=NAME checkpoint=NAME
const logPrefix = "goproxy:"

// The keys of a log message.
const (
	keySession    = "session"
	keyCheckpoint = "checkpoint" // names the config from before this commit
	keyConfirms   = "confirms"
	keyReverts    = "reverts"
	keyRestores   = "restores"
)

func logField(key, name string) string { return " " + key + "=" + name }

// timerSlack is how late a device may be in undoing a commit. On a release that does not
// report its timer, one that stands for longer was confirmed by a commit check.
const timerSlack = 3 * time.Minute

// record is one commit in the device's history.
type record struct {
	index        int // of the rollback that it made
	user, client string
	log          string
	at           time.Time     // by the device's clock; zero if it does not tell
	timer        time.Duration // stays in the history after the timer has ended
	// Whether the timer runs. If neither is set, the release does not tell.
	running, ended bool
}

// history has the newest commit first.
type history []record

var timerComment = lazy.Regexp(`commit confirmed, rollback in (\d{1,5}) ?min`)

func readHistory(ctx context.Context, s *netconf.Session) (history, error) {
	reply, err := s.Call(ctx, netconf.Tag("get-commit-information"))
	if err != nil {
		return nil, renamed(err, "show system commit")
	}
	commits := parseHistory(reply)
	if commits.mayBeTimed() && !commits[0].running {
		release, err := show.Device{Call: s.Call}.Release(ctx)
		if err != nil && !drivers.Rejected(err) {
			return nil, err
		}
		commits[0].ended = reportsTimer(release)
	}
	return commits, nil
}

// reportsTimer reports whether a release is known to mark a running timer. Recordings
// show that from 24.4 on, and one of 2017 lacks the mark.
func reportsTimer(release string) bool {
	var year, quarter int
	_, err := fmt.Sscanf(release, "%d.%d", &year, &quarter)
	return err == nil && slices.Compare([]int{year, quarter}, []int{24, 4}) >= 0
}

// mayBeTimed reports whether the newest commit may be under a timer.
func (h history) mayBeTimed() bool {
	return len(h) > 0 && (h[0].running || h[0].timer > 0 && !h[0].ended)
}

func parseHistory(reply *netconf.Node) (commits history) {
	for _, entry := range reply.All("commit-history") {
		index, err := strconv.Atoi(entry.Text("sequence-number"))
		if err != nil {
			continue // the rescue config, or a commit that is scheduled
		}
		minutes, _ := strconv.Atoi(parse.Find(timerComment(), entry.Text("comment")))
		commits = append(commits, record{
			index: index, user: entry.Text("user"), client: entry.Text("client"), log: entry.Text("log"),
			at: timeOf(entry.At("date-time")), timer: time.Duration(minutes) * time.Minute,
			running: entry.First("commit-confirmed") != nil,
		})
	}
	return commits
}

func timeOf(dateTime *netconf.Node) time.Time {
	seconds, err := strconv.ParseInt(dateTime.Attr("seconds"), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// field returns a value from a log message of ours, or "".
func (r record) field(key string) string {
	fields, ours := strings.CutPrefix(r.log, logPrefix)
	_, rest, found := strings.Cut(fields, logField(key, ""))
	if !ours || !found {
		return ""
	}
	name, _, _ := strings.Cut(rest, " ")
	return name
}

// undoes reports whether a commit, which followed one under a timer, took that back.
// Any other confirms it.
func (r record) undoes() bool {
	return r.field(keyReverts) != "" || r.user == "root" && r.client == "other"
}

// sessions lists our commits, and anyone's that is under a timer. Now is by the
// device's clock, and zero if that is unknown.
func (h history) sessions(now time.Time) (sessions []drivers.Session) {
	for i, r := range h {
		session := drivers.Session{Name: r.field(keySession), State: drivers.Committed}
		left, known := r.at.Add(r.timer).Sub(now), r.timer > 0 && !r.at.IsZero() && !now.IsZero()
		switch {
		case i > 0 && r.timer > 0 && h[i-1].undoes():
			continue
		case i == 0 && h.mayBeTimed() && (r.running || !known || left > -timerSlack):
			session.State = drivers.UnderTimer
			if known {
				session.RevertAt = time.Now().Add(left)
			}
			session.Name = cmp.Or(session.Name, "commit confirmed by "+r.user)
		}
		if session.Name != "" {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// readSessions returns the history, and the sessions in it.
func readSessions(ctx context.Context, s *netconf.Session) (history, []drivers.Session, error) {
	commits, err := readHistory(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	var now time.Time
	if commits.mayBeTimed() {
		reply, err := s.Call(ctx, netconf.Tag("get-system-uptime-information"))
		if err != nil && !drivers.Rejected(err) {
			return nil, nil, err
		}
		now = timeOf(reply.First("current-time").At("date-time"))
	}
	return commits, commits.sessions(now), nil
}

func stateOf(sessions []drivers.Session, name string) drivers.SessionState {
	if i := slices.IndexFunc(sessions, func(s drivers.Session) bool { return s.Name == name }); i >= 0 {
		return sessions[i].State
	}
	return 0
}

// Status lists no pending session but our own. Anyone else's shows when the lock is refused.
func (c *conn) Status(ctx context.Context) (status drivers.Status, err error) {
	err = c.client.Use(ctx, func(s *netconf.Session) error {
		// The lock first: a commit may reach the history until that is free.
		if err := c.review(ctx, s); err != nil {
			return err
		}
		_, status.Sessions, err = readSessions(ctx, s)
		switch {
		case err != nil || c.staged == nil:
		case stateOf(status.Sessions, c.staged.name) != 0: // it went in, whatever the reply said
			c.drop(ctx)
		default:
			status.Sessions = append(status.Sessions, drivers.Session{Name: c.staged.name, State: drivers.Pending})
		}
		return err
	})
	return status, err
}
