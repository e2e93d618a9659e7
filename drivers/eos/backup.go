package eos

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

var (
	_ drivers.Archiver     = syntax{}
	_ drivers.DigestReader = (*conn)(nil)
	_ drivers.AuthorReader = (*conn)(nil)

	// The line for the device has the release, which changes while the digest does not.
	volatileHeader = lazy.Regexp(`^! (Command:|Time:|device:|Startup-config last modified)`)
	// changeMessage is anchored at a line's first message, since a logged command may quote another.
	changeMessage = lazy.Regexp(`^[^%]*%SYS-5-CONFIG_(?:[IE]: .*? by (\S+) on |(?:SESSION_COMMIT|REPLACE)_SUCCESS: User (\S+) )`)
)

func (syntax) Stable(config string) (string, error) {
	config = strings.TrimSpace(config)
	if !strings.HasSuffix(config, "\nend") {
		return "", drivers.ErrCutShort
	}
	var header strings.Builder
	for strings.HasPrefix(config, "!") {
		var line string
		if line, config, _ = strings.Cut(config, "\n"); !volatileHeader().MatchString(line) {
			header.WriteString(line + "\n")
		}
	}
	if config == "end" {
		return "", drivers.ErrCutShort
	}
	return header.String() + config + "\n", nil
}

func (c *conn) ConfigUnless(ctx context.Context, known string) (config, digest string, _ error) {
	if c.lacksDigest.Load() {
		config, err := c.Config(ctx, drivers.Running)
		return config, "", err
	}
	if known == "" && c.hasDigest.Load() {
		outputs, err := c.run(ctx, drivers.Text, showDigest, showRunning)
		if err != nil {
			return "", "", err
		}
		return outputs[1], digestOf(showDigest, outputs[0]), nil
	}
	switch output, err := c.text(ctx, showDigest); {
	case err == nil:
		digest = digestOf(showDigest, output)
	case !drivers.Rejected(err):
		return "", "", err
	}
	if digest != "" && digest == known {
		return "", digest, nil
	}
	config, err := c.Config(ctx, drivers.Running)
	return config, digest, err
}

func (c *conn) Authors(ctx context.Context, _ string, within time.Duration) (authors []drivers.Author, _ error) {
	log, err := c.text(ctx, "show logging last "+period(within))
	_, bySets := c.cli.(gnmiCLI) // the switch names the session of a Set
	for line := range strings.Lines(log) {
		if m := changeMessage().FindStringSubmatch(line); m != nil && (m[2] == "" || !strings.Contains(line[len(m[0]):], "goproxy-")) {
			authors = append(authors, drivers.Author{User: m[1] + m[2], Record: line, MayBeOurs: m[2] != "" && (bySets || c.gnmi != nil)})
		}
	}
	return authors, err
}

// period words a time, rounded up, in the smallest unit that keeps to the four digits that EOS takes.
func period(d time.Duration) string {
	const most = 9999
	switch {
	case d < most*time.Second:
		return fmt.Sprintf("%d seconds", d/time.Second+1)
	case d < most*time.Minute:
		return fmt.Sprintf("%d minutes", d/time.Minute+1)
	}
	return fmt.Sprintf("%d days", min(d/(24*time.Hour)+1, most))
}
