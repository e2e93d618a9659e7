// Package eapi runs batches of commands on an EOS switch over eAPI.
//
// It speaks in goeapi's wire types, over a connection of its own: goeapi's are
// neither kept alive nor verified, and its Node cannot send multi-line input or
// tell which command was refused. Errors follow the contract of package drivers.
package eapi

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/httpclient"
	"goproxy/drivers/internal/options"
)

// Client is a kept-alive connection to one switch. It is safe for concurrent use.
type Client struct {
	*httpclient.Client
	enable       []drivers.Command
	autoComplete bool
	lastID       atomic.Uint64
}

// Options lists the optional_args that a [Client] honours.
func Options() []string {
	return append([]string{"transport", "eos_transport", "path", "enable_password", "force_no_enable", "eos_autoComplete"}, httpclient.Options()...)
}

// New checks a login and returns a client that dials on first use. Clients with
// the same pool share their connections to jump hosts.
func New(login drivers.Login, jumps *dial.Pool) (*Client, error) {
	opts := options.Of(login)
	service := httpclient.Service{
		Name: "eAPI", ContentType: "application/json", Path: opts.Text("path", "/command-api"),
		Transport: opts.Text("transport", opts.Text("eos_transport", "https")),
	}
	if service.Transport == "https_session" || service.Transport == "http_session" {
		service.Transport, service.Cookie, service.LoginPath = strings.TrimSuffix(service.Transport, "_session"), "Session", "/login"
	}
	web, err := httpclient.New(login, jumps, service)
	if err != nil {
		return nil, err
	}
	c := &Client{Client: web, autoComplete: opts.Bool("eos_autoComplete", false)}
	if !opts.Bool("force_no_enable", false) {
		password := opts.Text("enable_password", "")
		c.enable = []drivers.Command{{Text: "enable", Body: password, HasBody: password != ""}}
	}
	return c, opts.Err()
}

// Run runs commands in one privileged CLI, and returns the output of each: its
// text, or its JSON model. Beside a [*drivers.Rejection] it returns the outputs
// of the commands that ran.
func (c *Client) Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error) {
	b := batch{
		id:           strconv.FormatUint(c.lastID.Add(1), 10),
		enable:       c.enable,
		commands:     commands,
		encoding:     encoding,
		autoComplete: c.autoComplete,
		warn:         func(warning drivers.Warning) { drivers.Warn(ctx, warning) },
	}
	return drivers.Tapped(ctx, commands, encoding, func() ([]string, error) { return c.Exchange(ctx, b.request(), b.outputs) })
}
