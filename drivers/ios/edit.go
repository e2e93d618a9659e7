package ios

import (
	"context"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/lazy"
)

// replaceFailure finds a failure in what "configure replace" prints. That may also
// say "Rollback Done", of the way back to the old config.
var replaceFailure = lazy.Regexp(`(?i)rollback (aborted|failed)|aborting rollback|failed to apply|` +
	`original configuration has been successfully restored|not a valid config file`)

func (c conn) Edit(ctx context.Context, edit drivers.LiveEdit) error {
	if err := c.CheckChange(edit.Replace, edit.RevertAfter); err != nil {
		return drivers.NotSent(err)
	}
	if edit.Replace || edit.RevertAfter > 0 {
		if err := c.requireArchive(ctx, edit); err != nil {
			return drivers.NotSent(err)
		}
	}
	if edit.Replace {
		return c.replace(ctx, edit)
	}
	return c.merge(ctx, edit)
}

func (c conn) merge(ctx context.Context, edit drivers.LiveEdit) error {
	var commands []drivers.Command
	if edit.RevertAfter > 0 { // the timer runs once config mode is left
		commands = append(commands, drivers.Command{Text: "configure terminal revert" + timerClause(edit.RevertAfter)}, drivers.Command{Text: "end"})
	}
	_, err := c.cli.Run(ctx, append(commands, cisco.Typed(edit.Texts)...), drivers.Text)
	return err
}

func (c conn) replace(ctx context.Context, edit drivers.LiveEdit) error {
	path := c.folder.Candidate()
	defer c.remove(ctx, path)
	if err := c.upload(ctx, path, cisco.IOS().File(edit.Texts)+"end\n"); err != nil {
		return drivers.NotSent(fmt.Errorf("the new config did not reach the device: %w", err))
	}
	if edit.UnderTimer { // "revert" would start a second confirmed change, which IOS refuses
		return c.rollTo(ctx, "configure replace "+path+" force")
	}
	return c.rollTo(ctx, "configure replace "+path+" force revert trigger error"+timerClause(edit.RevertAfter))
}

func (c conn) Undo(ctx context.Context, name string) error {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return err
	}
	return c.rollTo(ctx, "configure replace "+path+" force")
}

// rollTo runs a command that makes a file the running config. Its lines may print
// warnings of any shape, so only the summary tells how it went.
func (c conn) rollTo(ctx context.Context, line string) error {
	output, err := c.Converse(ctx, line)
	switch {
	case err != nil && (!drivers.Rejected(err) || output == ""):
		return err
	case replaceFailure().MatchString(output), !strings.Contains(output, "Rollback Done"):
		return refusal(line, output)
	}
	return nil
}
