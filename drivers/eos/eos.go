// Package eos is the driver for Arista EOS, over eAPI, SSH or gNMI.
//
// Config goes in through config sessions, so the diff is the switch's own and a
// commit is atomic. The driver offers [drivers.Timer] and [drivers.Restorer].
// Over gNMI, which has none of these, it offers [drivers.Setter].
package eos

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/eapi"
	"goproxy/drivers/internal/gnmi"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/internal/sshcli"
	"goproxy/value"
)

const vendor = "Arista"

// Driver returns the driver. Its devices share their connections to jump hosts.
func Driver() drivers.Driver {
	jumps := &dial.Pool{}
	return drivers.Driver{
		Name: "eos", Vendor: vendor, Syntax: syntax{},
		Options:       slices.Compact(slices.Sorted(slices.Values(slices.Concat(eapi.Options(), sshcli.Options(), gnmi.Options())))),
		SecretOptions: sshcli.SecretOptions(), // the other transports have no more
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

// conn is what every transport can do: read.
type conn struct {
	cli  cli
	gnmi *gnmi.Client // nil if the login has none
	// hasDigest is what the last Status found. Until then the running config stands in.
	hasDigest atomic.Bool
	// lacksDigest is set if it found none.
	lacksDigest atomic.Bool
	timeout     time.Duration
	pinned      bool // the login pins a TLS certificate
}

// sessionConn is a connection by a transport that can drive config sessions.
type sessionConn struct{ *conn }

var (
	_ drivers.Stager    = sessionConn{}
	_ drivers.Committer = sessionConn{}
	_ drivers.Timer     = sessionConn{}
	_ drivers.Restorer  = sessionConn{}
)

func newConn(login drivers.Login, jumps *dial.Pool) (drivers.Conn, error) {
	client, err := newCLI(login, jumps)
	if err != nil {
		return nil, err
	}
	c := &conn{cli: client, timeout: login.Timeout, pinned: login.Options.Get("fingerprint") != nil && client.Access().Transport != sshcli.Transport}
	if own, ok := client.(gnmiCLI); ok {
		c.gnmi = own.Client
		return directConn{c}, nil
	}
	if c.gnmi, err = gnmi.Beside(login, jumps); err != nil {
		return nil, err
	}
	return sessionConn{c}, nil
}

func (c *conn) Access() drivers.Access { return c.cli.Access() }

func (c *conn) Close() error {
	if c.gnmi == nil {
		return c.cli.Close()
	}
	return errors.Join(c.cli.Close(), c.gnmi.Close())
}

// run runs commands that have no body.
func (c *conn) run(ctx context.Context, encoding drivers.Encoding, lines ...string) ([]string, error) {
	return c.cli.Run(ctx, plain(lines...), encoding)
}

// text runs one command, and returns what it prints.
func (c *conn) text(ctx context.Context, line string) (string, error) {
	return parse.Only(c.run(ctx, drivers.Text, line))
}

func plain(lines ...string) []drivers.Command {
	return value.Map(lines, func(line string) drivers.Command { return drivers.Command{Text: line} })
}
