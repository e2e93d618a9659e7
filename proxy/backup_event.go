package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"goproxy/internal/backup"
	"goproxy/internal/backup/query"
	"goproxy/value"
)

const (
	// outsideFunction stands for the function in what returners get for a change from outside.
	outsideFunction = "backup.outside_change"
	outsideTag      = "goproxy/backup/outside_change"
)

// announceOutside tells the returners and the master of the changes from outside that the call has stored.
// It comes once the device is released, since they may be slow.
func (c *Call) announceOutside(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	names, master := returnersOf(c.Config(), Request{}), c.snapshot.Master()
	for _, version := range c.outside {
		if !c.Persistent() { // the daemon logs its events itself
			c.Log(ctx, slog.LevelInfo, fmt.Sprintf("a change from outside, by %s, is version %d", version.User, version.Number))
		}
		if len(names) == 0 && master == nil {
			continue
		}
		diff, err := c.diffOf(version)
		if err != nil {
			diff = "(no diff: " + c.Mask(err.Error()) + ")"
		}
		data := value.NewDict("version", version.Number, "user", version.User, "time", version.Time.UTC().Format(time.RFC3339), "diff", diff)
		run := Run{JID: c.NewID(), Device: c.ID(), Function: outsideFunction, Args: value.Args{Keywords: &value.Dict{}}, User: version.User, Started: version.Time, Diff: diff}
		c.tellReturners(ctx, names, Result{Run: run, Value: data}) // it logs a failure, and keeps the result for a retry
		if master == nil {
			continue
		}
		if err := master.Fire(ctx, c.ID(), outsideTag, data, nil); err != nil {
			c.Log(ctx, slog.LevelWarn, fmt.Sprintf("the event %s may not have been fired: %v", outsideTag, err))
		}
	}
	c.outside = nil
}

// diffOf returns, masked, what a version has changed.
func (c *Call) diffOf(version backup.Version) (string, error) {
	history, err := c.Backups().Read()
	if err != nil {
		return "", err
	}
	before, err := history.Config(version.Number - 1)
	if err != nil {
		return "", err
	}
	after, err := history.Config(version.Number)
	if err != nil {
		return "", err
	}
	return query.Compare(before, after), nil
}
