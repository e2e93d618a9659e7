package eos

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"goproxy/drivers"
)

const (
	showDigest  = "show running-config digest"
	showRunning = "show running-config"
)

func (c *conn) Digest(ctx context.Context) (string, error) {
	command := c.digestCommand()
	outputs, err := c.run(ctx, drivers.Text, command)
	if err != nil {
		return "", err
	}
	return digestOf(command, outputs[0]), nil
}

// digestCommand is what to ask for a digest. On a switch that has none, we hash
// its running config.
func (c *conn) digestCommand() string {
	if c.hasDigest.Load() {
		return showDigest
	}
	return showRunning
}

// digestOf reads the output of a [conn.digestCommand].
func digestOf(command, output string) string {
	output = strings.TrimSpace(output)
	if command == showDigest {
		return output[strings.LastIndexAny(output, " \n")+1:]
	}
	for strings.HasPrefix(output, "!") { // the header, which has the time
		_, output, _ = strings.Cut(output, "\n")
	}
	sum := sha256.Sum256([]byte(output))
	return hex.EncodeToString(sum[:])
}

// Stamp implements [drivers.Stamper].
func (c *conn) Stamp(ctx context.Context) (string, error) {
	output, err := c.text(ctx, showDigest)
	if err != nil {
		return "", err
	}
	return digestOf(showDigest, output), nil
}
