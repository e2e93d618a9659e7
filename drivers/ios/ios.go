// Package ios is the driver for Cisco IOS and IOS-XE, over SSH.
//
// The device has no candidate config, so the driver is a [drivers.Editor]: a merge is
// typed line by line, and a replacement is written to a file for "configure replace".
// Checkpoints are files too. The driver offers [drivers.Timer] and [drivers.Limiter].
// A replacement and a timer both need the device's archive feature.
//
// The driver answers the questions that file commands ask, so it never has to put
// "file prompt quiet" into a config.
package ios

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/internal/sshcli"
)

// Driver returns the driver. Its devices share their connections to jump hosts.
func Driver() drivers.Driver {
	jumps := &dial.Pool{}
	return drivers.Driver{
		Name: "ios", Vendor: "Cisco", Syntax: cisco.IOS(),
		Options:       append(sshcli.Options(), "transport", cisco.FolderOption),
		SecretOptions: sshcli.SecretOptions(),
		New:           func(login drivers.Login) (drivers.Conn, error) { return newConn(login, jumps) },
	}
}

// cli is a device's privileged command line, as a [sshcli.Client] gives it.
type cli interface {
	Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error)
	Converse(ctx context.Context, line string, answers ...sshcli.Answer) (string, error)
	WriteFile(ctx context.Context, path, text string) error
	Access() drivers.Access
	Close() error
}

type conn struct {
	cli
	folder cisco.Folder
}

var (
	_ drivers.Editor  = conn{}
	_ drivers.Timer   = conn{}
	_ drivers.Limiter = conn{}
)

func newConn(login drivers.Login, jumps *dial.Pool) (drivers.Conn, error) {
	opts := options.Of(login)
	if name := opts.Text("transport", sshcli.Transport); name != sshcli.Transport {
		opts.Refuse("transport", fmt.Errorf("'%s' is not offered; IOS is reached over ssh", name))
	}
	folder := cisco.ReadFolder(opts, "flash:")
	client, err := sshcli.New(sshcli.IOS(), login, jumps)
	if err := cmp.Or(opts.Err(), err); err != nil {
		return nil, err
	}
	return conn{cli: client, folder: folder}, nil
}

// run runs one exec command that asks nothing.
func (c conn) run(ctx context.Context, line string) (string, error) {
	return parse.Only(c.cli.Run(ctx, []drivers.Command{{Text: line}}, drivers.Text))
}

// refusal is for a failure that shows only in what a command prints. It puts that on one line.
func refusal(line, output string) error {
	var reasons []string
	for text := range strings.Lines(cisco.IOS().Redact(output)) {
		if text = strings.Trim(text, "%*^ \n"); text != "" {
			reasons = append(reasons, text)
		}
	}
	return &drivers.Rejection{Command: drivers.Command{Text: line}, Reason: cmp.Or(strings.Join(reasons, "; "), "it did not report success")}
}
