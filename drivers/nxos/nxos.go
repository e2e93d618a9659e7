// Package nxos has the drivers for Cisco NX-OS: nxos over NX-API, and nxos_ssh.
//
// The switch has no candidate config, so both are a [drivers.Editor]. A merge takes
// effect line by line, and a checkpoint file undoes it. A replacement is written to a
// file for "configure replace", always over SSH. Only a replacement can have a timer.
package nxos

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/nxapi"
	"goproxy/drivers/internal/options"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/internal/sshcli"
)

// Driver returns the driver for NX-API. Its devices share their connections to jump hosts.
func Driver() drivers.Driver {
	return driver("nxos", newAPI, slices.Concat(nxapi.Options(), []string{"ssh_port", "ssh_fingerprint"}))
}

// SSHDriver returns the driver for SSH. Its devices share their connections to jump hosts.
func SSHDriver() drivers.Driver { return driver("nxos_ssh", newShell, []string{"transport"}) }

func driver(name string, open func(drivers.Login, *dial.Pool) (transport, error), own []string) drivers.Driver {
	jumps := &dial.Pool{}
	return drivers.Driver{
		Name: name, Vendor: "Cisco", Syntax: cisco.NXOS(),
		Options:       slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, sshcli.Options(), []string{cisco.FolderOption})))),
		SecretOptions: sshcli.SecretOptions(),
		New: func(login drivers.Login) (drivers.Conn, error) {
			opts := options.Of(login)
			folder := cisco.ReadFolder(opts, "bootflash:")
			way, err := open(login, jumps)
			if err := cmp.Or(opts.Err(), err); err != nil {
				return nil, err
			}
			return conn{transport: way, folder: folder}, nil
		},
	}
}

// transport is a way to a switch's command line.
type transport interface {
	// Run runs exec commands, and returns the output of each.
	Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) ([]string, error)
	// Configure enters texts, each from outside any mode, up to a line that is refused.
	Configure(ctx context.Context, texts [][]drivers.Command) error
	// Insist runs a command, and lets it overwrite a file. Beside an error it returns what was printed, if that is known.
	Insist(ctx context.Context, line string) (string, error)
	// CheckFiles returns why WriteFile must not be called, or nil.
	CheckFiles() error
	WriteFile(ctx context.Context, path, text string) error
	Facts(ctx context.Context) (drivers.Facts, error)
	Getters() getters.Getters
	Access() drivers.Access
	Close() error
}

type conn struct {
	transport
	folder cisco.Folder
}

var (
	_ drivers.Editor   = conn{}
	_ drivers.Timer    = conn{}
	_ drivers.Limiter  = conn{}
	_ getters.Provider = conn{}
)

// runOne runs one exec command that asks nothing.
func runOne(ctx context.Context, way transport, line string, encoding drivers.Encoding) (string, error) {
	return parse.Only(way.Run(ctx, []drivers.Command{{Text: line}}, encoding))
}

// refusal is for a failure that shows only in what a command prints.
func refusal(line, output string) error {
	reason := strings.Join(strings.Fields(cisco.NXOS().Redact(output)), " ")
	return &drivers.Rejection{Command: drivers.Command{Text: line}, Reason: cmp.Or(reason, "it did not report success")}
}
