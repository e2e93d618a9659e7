// Package eos is the driver for Arista EOS, over eAPI or SSH.
//
// Config goes in through config sessions, so the diff is the switch's own and a
// commit is atomic. The driver offers [drivers.Timer] and [drivers.Restorer].
package eos

import (
	"context"
	"sync/atomic"

	"goproxy/drivers"
	"goproxy/drivers/internal/route"
)

const vendor = "Arista"

// Driver returns the driver. Its devices share their connections to jump hosts.
func Driver() drivers.Driver {
	jumps := &route.Pool{}
	return drivers.Driver{
		Name: "eos", Vendor: vendor, Syntax: syntax{}, Options: allOptions(),
		SecretOptions: []string{"enable_password", "secret", "key_passphrase", "jump_password", "jump_key_passphrase", "proxy_url"},
		New:           func(login drivers.Login) (drivers.Conn, error) { return newConn(login, jumps) },
	}
}

// cli is a way to a switch's privileged command line.
type cli interface {
	// Run runs commands in order, from exec mode, and stops at the first that
	// the switch refuses. It returns the outputs of those that ran.
	Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error)
	Access() drivers.Access
	Close() error
}

type conn struct {
	cli cli
	// hasDigest is what the last Status found. Until then the running config stands in.
	hasDigest atomic.Bool
}

var (
	_ drivers.Timer    = (*conn)(nil)
	_ drivers.Restorer = (*conn)(nil)
)

func newConn(login drivers.Login, jumps *route.Pool) (drivers.Conn, error) {
	client, err := newCLI(login, jumps)
	if err != nil {
		return nil, err
	}
	return &conn{cli: client}, nil
}

func (c *conn) Access() drivers.Access { return c.cli.Access() }

func (c *conn) Close() error { return c.cli.Close() }

// run runs commands that have no body.
func (c *conn) run(ctx context.Context, encoding drivers.Encoding, lines ...string) ([]string, error) {
	return c.cli.Run(ctx, plain(lines...), encoding)
}

func plain(lines ...string) []drivers.Command {
	commands := make([]drivers.Command, len(lines))
	for i, line := range lines {
		commands[i].Text = line
	}
	return commands
}
