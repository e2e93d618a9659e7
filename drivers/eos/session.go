package eos

import (
	"context"
	"errors"
	"slices"
	"strings"

	"goproxy/drivers"
)

// sessionCommand acts on a session from exec mode. Entering the session first
// would be unsafe: that silently opens an empty one if ours is gone.
func sessionCommand(session, action string) string {
	return "configure session " + session + " " + action
}

func showDiff(session string) string {
	return "show session-config named " + session + " diffs"
}

func showConfigs(session string) []string {
	return []string{"show running-config", "show session-config named " + session}
}

func (c *conn) Preview(ctx context.Context, candidate drivers.Candidate, withConfigs bool) (drivers.Review, error) {
	after := []string{showDiff(candidate.Session)}
	if withConfigs {
		after = append(after, showConfigs(candidate.Session)...)
	}
	outputs, err := c.load(ctx, candidate, append(after, sessionCommand(candidate.Session, "abort"))...)
	if err != nil {
		return drivers.Review{}, err
	}
	var review drivers.Review
	if withConfigs {
		review.Running, review.Proposed = outputs[1], outputs[2]
	}
	review.Diff = trimDiff(outputs[0])
	return review, nil
}

func (c *conn) Stage(ctx context.Context, candidate drivers.Candidate) (string, error) {
	outputs, err := c.load(ctx, candidate, showDiff(candidate.Session))
	if err != nil {
		return "", err
	}
	return trimDiff(outputs[0]), nil
}

// load fills a session, runs further commands in exec mode, and returns their outputs.
func (c *conn) load(ctx context.Context, candidate drivers.Candidate, after ...string) ([]string, error) {
	before := plain("configure session " + candidate.Session)
	if candidate.Replace {
		before = append(before, plain("rollback clean-config")...)
	}
	// Some modes, such as an ACL's, take effect only when they are left.
	commands := slices.Concat(before, candidate.Commands, plain("end"), plain(after...))
	outputs, err := c.cli.Run(ctx, commands, drivers.Text)
	if err != nil {
		return nil, err
	}
	return outputs[len(outputs)-len(after):], nil
}

func (c *conn) Review(ctx context.Context, session string) (drivers.Review, error) {
	// The digest comes first, so that any later edit shows in the diff or against it.
	commands := slices.Concat(c.digestCommand(), []string{showDiff(session)}, showConfigs(session))
	outputs, err := c.run(ctx, drivers.Text, commands...)
	if err != nil {
		return drivers.Review{}, err
	}
	var review drivers.Review
	if commands[0] == showDigest {
		review.Digest, outputs = strings.TrimSpace(outputs[0]), outputs[1:]
	}
	review.Diff, review.Running, review.Proposed = trimDiff(outputs[0]), outputs[1], outputs[2]
	if review.Running == "" {
		return drivers.Review{}, errors.New("the switch returned an empty running config")
	}
	return review, nil
}

func (c *conn) Discard(ctx context.Context, session string) error {
	_, err := c.run(ctx, drivers.Text, sessionCommand(session, "abort"))
	return err
}

// digestCommand is the command for the digest, or nothing on a switch without one.
func (c *conn) digestCommand() []string {
	if c.hasDigest.Load() {
		return []string{showDigest}
	}
	return nil
}

// trimDiff drops the two header lines and the outer space, as NAPALM does.
func trimDiff(diff string) string {
	diff = strings.TrimLeft(diff, "\n")
	for _, header := range []string{"--- ", "+++ "} {
		if strings.HasPrefix(diff, header) {
			_, diff, _ = strings.Cut(diff, "\n")
		}
	}
	return strings.TrimSpace(diff)
}
