// Package junos is the driver for Juniper Junos, over NETCONF.
//
// A session is the device's candidate config, locked by our connection, and ends
// with it. Junos refuses that lock while someone else holds it or has uncommitted
// changes, so theirs are never committed or discarded.
//
// Junos has no names for sessions or checkpoints, so they go into each commit's
// log message, where any goproxy can read them back. Timers run for whole minutes,
// and are rounded up. A commit is saved as it is made.
//
// The driver offers [drivers.Timer] and [drivers.Restorer].
package junos

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/junos/internal/language"
	"goproxy/drivers/junos/internal/show"
)

// Driver returns the driver. Its devices share their connections to jump hosts.
func Driver() drivers.Driver {
	jumps := &dial.Pool{}
	return drivers.Driver{
		Name: "junos", Vendor: show.Vendor, Syntax: language.Syntax{}, Options: netconf.Options(),
		SecretOptions: netconf.SecretOptions(),
		New: func(login drivers.Login) (drivers.Conn, error) {
			client, err := netconf.New(login, jumps)
			if err != nil {
				return nil, err
			}
			return &conn{client: client, timeout: login.Timeout}, nil
		},
	}
}

type conn struct {
	client  *netconf.Client
	timeout time.Duration
	// staged is the pending session, or nil. Only the work of client.Use touches it.
	staged *staged
}

var (
	_ drivers.Stager    = (*conn)(nil)
	_ drivers.Committer = (*conn)(nil)
	_ drivers.Timer     = (*conn)(nil)
	_ drivers.Restorer  = (*conn)(nil)
	_ getters.Provider  = (*conn)(nil)
)

func (c *conn) Access() drivers.Access { return c.client.Access() }

func (c *conn) Close() error { return c.client.Close() }

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.client.Call(ctx, netconf.Tag("get-system-uptime-information"))
	return err
}

func (c *conn) Getters() getters.Getters { return show.Device{Call: c.client.Call} }

func (c *conn) Facts(ctx context.Context) (drivers.Facts, error) {
	return show.Device{Call: c.client.Call}.Facts(ctx)
}

// Config gives the committed config for either store, since the device starts with it.
func (c *conn) Config(ctx context.Context, _ drivers.Store) (string, error) {
	return show.Device{Call: c.client.Call}.Database(ctx, show.Committed)
}

func (c *conn) Digest(ctx context.Context) (string, error) {
	return digestOf(c.Config(ctx, drivers.Running))
}

// digestOf hashes a config that was read. It leaves out the time stamp, so that a rollback brings the digest back.
func digestOf(config string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for line := range strings.Lines(config) {
		if !strings.HasPrefix(line, "## Last ") {
			hash.Write([]byte(line))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Save has nothing to do.
func (*conn) Save(context.Context) error { return nil }
