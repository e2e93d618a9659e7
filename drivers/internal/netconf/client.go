// Package netconf calls a device's RPCs over the NETCONF subsystem of SSH.
//
// It speaks base:1.0, which every Junos release offers. Errors follow the contract
// of package drivers; a device's refusal is a [*Refusal], and a warning is no error.
//
// It does not use scrapligo's netconf driver (v1.4.5), which no transport can make fit:
//   - An RPC takes no context, and waits by polling every 5 µs.
//   - Its reader polls for as long as the connection is open, so idle devices cost CPU.
//   - On each poll it searches all of the reply so far, so cost grows with the square of size.
//   - After a read error with no RPC waiting, the reader blocks, and so does Close.
package netconf

import (
	"context"
	"slices"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/sshclient"
)

// Transport is the name of this transport in a [drivers.Access].
const Transport = "netconf"

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	return slices.Concat([]string{"port"}, sshclient.Options(""), dial.Options())
}

// SecretOptions lists those of [Options] that hold a secret.
func SecretOptions() []string { return append(sshclient.SecretOptions(""), dial.SecretOptions()...) }

// Client keeps a session with one device. It is safe for concurrent use.
type Client struct {
	server dial.SSH
	keeper *dial.Keeper[*Session]
}

// New checks a login and returns a client that dials on first use. Clients with
// the same pool share their connections to jump hosts.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	opts := options.Of(login)
	server, err := dial.ReadSSH("NETCONF", login, opts, jumps)
	if err != nil {
		return nil, err
	}
	keeper := dial.NewKeeper(server.Address(), login.Timeout, func(ctx context.Context) (*Session, error) {
		subsystem, err := server.Open(ctx, sshclient.Subsystem(Transport))
		if err != nil {
			return nil, err
		}
		return open(ctx, subsystem, server.Address(), login.Timeout)
	})
	return &Client{server, keeper}, opts.Err()
}

// Access tells how the device is reached.
func (c *Client) Access() drivers.Access { return c.server.Access(Transport) }

// Close ends the session, once it is not in use. The next use opens another.
func (c *Client) Close() error { return c.keeper.Close() }

// Use lends work the kept session if that still answers, or else a new one.
// Calls take turns.
func (c *Client) Use(ctx context.Context, work func(*Session) error) error {
	return c.keeper.Use(ctx, func(_ context.Context, s *Session) (bool, error) { return true, work(s) }) // each RPC has a timeout of its own
}

// Call makes one RPC. See [Session.Call].
func (c *Client) Call(ctx context.Context, request Element) (reply *Node, err error) {
	err = c.Use(ctx, func(s *Session) error {
		reply, err = s.Call(ctx, request)
		return err
	})
	return reply, err
}
