package eos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"goproxy/drivers"
)

const (
	saveConfig        = "write memory"
	saveCheckpoint    = "configure checkpoint save "
	restoreCheckpoint = "configure checkpoint restore "
)

var _ drivers.Undoer = sessionConn{}

func (c sessionConn) Commit(ctx context.Context, commit drivers.Commit) (drivers.CommitResult, error) {
	var commands []string
	if commit.Checkpoint != "" {
		commands = append(commands, saveCheckpoint+commit.Checkpoint)
	}
	if commit.RevertAfter > 0 {
		// Saving now would keep the change through a reload, unconfirmed.
		return c.change(ctx, append(commands, sessionCommand(commit.Session, "commit timer "+clock(commit.RevertAfter)))...)
	}
	return c.change(ctx, append(commands, sessionCommand(commit.Session, "commit"), saveConfig)...)
}

func (c sessionConn) Confirm(ctx context.Context, session string) (drivers.CommitResult, error) {
	receipt, err := c.change(ctx, sessionCommand(session, "commit"), saveConfig)
	receipt.Refused = drivers.Rejected(err) && receipt.Before != "" && !receipt.Applied
	return receipt, err
}

func (c sessionConn) Revert(ctx context.Context, session string) error {
	return c.Discard(ctx, session)
}

func (c sessionConn) Restore(ctx context.Context, checkpoint string) (drivers.CommitResult, error) {
	return c.change(ctx, restoreCheckpoint+checkpoint, saveConfig)
}

func (c sessionConn) Undo(ctx context.Context, checkpoint string) error {
	_, err := c.run(ctx, drivers.Text, restoreCheckpoint+checkpoint)
	return err
}

func (c sessionConn) ReadCheckpoint(ctx context.Context, checkpoint string) (string, error) {
	return c.text(ctx, "more checkpoint:"+checkpoint)
}

func (c sessionConn) Save(ctx context.Context) error {
	_, err := c.run(ctx, drivers.Text, saveConfig)
	return err
}

// change runs commands between two digests, and tells how far the switch got.
func (c sessionConn) change(ctx context.Context, commands ...string) (drivers.CommitResult, error) {
	digest := c.digestCommand()
	outputs, err := c.run(ctx, drivers.Text, slices.Concat([]string{digest}, commands, []string{digest})...)
	var receipt drivers.CommitResult
	for i, output := range outputs {
		switch {
		case i == 0:
			receipt.Before = digestOf(digest, output)
		case i > len(commands):
			receipt.After = digestOf(digest, output)
		case commands[i-1] == saveConfig:
			receipt.Saved = true
		case strings.HasPrefix(commands[i-1], saveCheckpoint):
			receipt.Checkpointed = true
		default:
			receipt.Applied = true
		}
	}
	if len(outputs) > len(commands) {
		err = nil // at worst the last digest was refused, as after a change of our role
	}
	return receipt, err
}

// clock writes a duration as HH:MM:SS, rounded up.
func clock(d time.Duration) string {
	seconds := int((d + time.Second - 1) / time.Second)
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
