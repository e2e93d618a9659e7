package proxy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/internal/backup"
	"goproxy/internal/lazy"
	"goproxy/internal/salt/config"
	"goproxy/value"
)

// maxAuthors is how many candidates a version names. The latest are kept.
const maxAuthors = 5

// userName is what passes for a name in a device's records, which anyone who tries to log in can write to.
var userName = lazy.Regexp(`^[\pL\pN_][\pL\pN_.@\\/-]{0,63}$`)

// explain finds out how a config came about that the call has not made. printed is as the device gave it.
func (k *capture) explain(ctx context.Context, printed, text string) backup.Origin {
	job := k.status.Notes.Job
	isOpen := job != nil && job.Open && (!job.Journalled || k.device.MayHaveLoaded(job.JID))
	if isOpen && job.JID == k.call.jid { // the job asks for a backup after its own change
		return job.Origin
	}
	if k.latest.Number == 0 && !isOpen {
		return backup.Origin{Cause: backup.First}
	}
	others := k.authors(ctx, printed, job != nil)
	if isOpen {
		origin := job.Origin
		origin.User = joinUsers(origin.User, others)
		return origin
	}
	k.status.Notes.Job = nil
	if job != nil && job.RevertsTo > 0 && others == "" && k.isVersion(job.RevertsTo, text) {
		origin := job.Origin
		origin.Comment = strings.TrimSuffix("undone by the commit timer: "+origin.Comment, ": ")
		return origin
	}
	return backup.Origin{Cause: backup.Outside, User: cmp.Or(others, backup.Unknown)}
}

func (k *capture) isVersion(number int, text string) bool {
	history, err := k.log.Read()
	if err != nil {
		return false
	}
	old, err := history.Config(number)
	return err == nil && backup.Same(old.Text, text, k.call.Config().Backup.Ignore)
}

// authors returns who the device says has changed it since it was last seen, or "". afterJob
// is set if goproxy may have done so itself in that time.
func (k *capture) authors(ctx context.Context, printed string, afterJob bool) string {
	const slack = 2 * time.Second // a device's records have whole seconds
	since := cmp.Or(k.status.Checked, k.latest.Time)
	authors, err := k.device.Authors(ctx, printed, time.Since(since)+slack)
	if errors.Is(err, drivers.ErrLogin) {
		k.refusedLogin = err
	}
	if err != nil || len(authors) == 0 {
		return ""
	}
	// Of records that are alike, the last may be new.
	used := slices.IndexFunc(authors, func(a drivers.Author) bool { return markOf(a) == k.status.Notes.Mark })
	k.status.Notes.Mark = markOf(authors[len(authors)-1])
	afterJob = afterJob || k.latest.Cause == backup.ByJob && since.Sub(k.latest.Time) < 2*slack
	var names []string
	for _, author := range authors[used+1:] {
		isOurs := author.MayBeOurs && afterJob && author.User == k.call.conn.login.Username
		if !isOurs && userName().MatchString(author.User) {
			names = append(names, k.call.Mask(author.User))
		}
	}
	names = value.Unique(names)
	return joinUsers(names[max(0, len(names)-maxAuthors):]...)
}

// markOf is too short to give away a secret in the record.
func markOf(a drivers.Author) string { return config.Digest(a.Record)[:6] }

func joinUsers(names ...string) string {
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ", ")
}
