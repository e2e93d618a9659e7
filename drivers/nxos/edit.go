package nxos

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/lazy"
)

// readableSuffix marks the copy of the running config beside a checkpoint. The
// checkpoint itself spells out defaults, so it cannot be compared with a config.
const readableSuffix = ".txt"

var (
	checkpointed = lazy.Regexp(`(?m)^\W*Done`)
	copied       = lazy.Regexp(`Copy complete`)
	rolledBack   = lazy.Regexp(`(?i)rollback completed successfully|rollback patch is empty`)
	replaced     = lazy.Regexp(`(?i)configure replace completed successfully`)
)

// expect runs a command that may print warnings of any shape, so that only its summary tells how it went.
func (c conn) expect(ctx context.Context, line string, success *regexp.Regexp) error {
	output, err := c.Insist(ctx, line)
	switch {
	case err != nil && (!drivers.Rejected(err) || output == ""):
		return err
	case !success.MatchString(output) || strings.Contains(output, "Rollback failed"):
		return refusal(line, output)
	}
	return nil
}

func (c conn) Save(ctx context.Context) error {
	return c.expect(ctx, "copy running-config startup-config", copied())
}

func (c conn) Checkpoint(ctx context.Context, name string) error {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return err
	}
	if err := c.expect(ctx, "checkpoint file "+path, checkpointed()); err != nil {
		return err
	}
	return c.expect(ctx, "copy running-config "+path+readableSuffix, copied())
}

func (c conn) ReadCheckpoint(ctx context.Context, name string) (string, error) {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return "", err
	}
	return c.config(ctx, "show file "+path+readableSuffix)
}

func (c conn) Undo(ctx context.Context, name string) error {
	path, err := c.folder.Checkpoint(name)
	if err != nil {
		return err
	}
	return c.expect(ctx, "rollback running-config file "+path, rolledBack())
}

func (c conn) Edit(ctx context.Context, edit drivers.LiveEdit) error {
	if err := c.CheckChange(edit.Replace, edit.RevertAfter); err != nil {
		return drivers.NotSent(err)
	}
	if !edit.Replace {
		return c.merge(ctx, edit.Texts)
	}
	path := c.folder.Candidate()
	defer c.text(ctx, "delete "+path+" no-prompt") //nolint:errcheck // one that stays is overwritten the next time
	if err := c.upload(ctx, path, cisco.NXOS().File(edit.Texts)); err != nil {
		return drivers.NotSent(fmt.Errorf("the new config did not reach the device: %w", err))
	}
	line := "configure replace " + path
	if edit.RevertAfter > 0 {
		line += fmt.Sprintf(" commit-timeout %.0f", edit.RevertAfter.Seconds())
	}
	return c.expect(ctx, line, replaced())
}

func (c conn) merge(ctx context.Context, texts [][]drivers.Command) error {
	if cisco.NXOS().Stores(texts) {
		running, err := c.Config(ctx, drivers.Running)
		if err == nil {
			texts, err = cisco.NXOS().Sendable(running, texts)
		}
		if err != nil {
			return drivers.NotSent(err)
		}
	}
	return c.Configure(ctx, texts)
}

// upload reads a file back by the main way in. That finds one that a full disk has
// cut short, and an SSH port that leads to another switch.
func (c conn) upload(ctx context.Context, path, config string) error {
	if err := c.WriteFile(ctx, path, config); err != nil {
		return err
	}
	stored, err := c.text(ctx, "show file "+path)
	if err == nil && !slices.Equal(cisco.Legible(stored), cisco.Legible(config)) {
		return errors.New("the file differs from what was written; the file system may be full")
	}
	return err
}
