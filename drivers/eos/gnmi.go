package eos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"goproxy/drivers"
	"goproxy/drivers/internal/gnmi"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

// directConn is a connection by gNMI, where EOS commits each Set at once.
type directConn struct{ *conn }

var (
	_ drivers.Setter      = directConn{}
	_ drivers.GNMIOffer   = (*conn)(nil)
	_ drivers.SetterOffer = (*conn)(nil)
)

func (c directConn) Set(ctx context.Context, commands []drivers.Command, replace bool) error {
	return c.gnmi.Load(ctx, commands, replace)
}

func (c *conn) Setter() drivers.Setter { return directConn{c} }

func (c *conn) GNMI() (drivers.GNMI, error) {
	if c.gnmi == nil {
		return nil, errors.New("this device's login has no gNMI; in proxy:optional_args, set transport: gnmi, or add gnmi: {port: 6030}")
	}
	return c.gnmi, nil
}

// gnmiCLI is a command line that only reads. Each command is a Get of its own.
type gnmiCLI struct{ *gnmi.Client }

func (g gnmiCLI) Run(ctx context.Context, commands []drivers.Command, encoding drivers.Encoding) (outputs []string, _ error) {
	for _, command := range commands {
		if !(syntax{}).Reads(command.Text) {
			return nil, drivers.NotSent(fmt.Errorf("gNMI runs only commands that read, and %q is not known to", command.Text))
		}
	}
	for _, command := range commands {
		output, err := g.Show(ctx, command.Text, encoding)
		if drivers.Rejected(err) {
			return outputs, err
		}
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// listener is a gRPC transport of the gNMI server that is not shut.
type listener struct {
	port, vrf string
	overTLS   bool
}

func listenersOf(config *conftree.Section) (listeners []listener) {
	for _, settings := range config.Child("management api gnmi").After("transport grpc ") {
		if !settings.Prints("shutdown") {
			listeners = append(listeners, listener{
				port: cmp.Or(settings.Value("port "), strconv.Itoa(gnmi.DefaultPort)), vrf: cmp.Or(settings.Value("vrf "), parse.DefaultVRF),
				overTLS: settings.Value("ssl profile ") != "",
			})
		}
	}
	return listeners
}

func lostGNMI(before, after *conftree.Section, access drivers.Access) string {
	present, remaining := listenersOf(before), listenersOf(after)
	if len(present) > 0 && len(remaining) == 0 {
		return "gNMI"
	}
	// Behind NAT our port is not in the config, and any of them may be ours.
	_, port, _ := net.SplitHostPort(access.Address)
	if slices.ContainsFunc(present, func(l listener) bool { return l.port == port }) {
		present = slices.DeleteFunc(present, func(l listener) bool { return l.port != port })
	}
	for _, ours := range present {
		if !slices.ContainsFunc(remaining, func(l listener) bool { return l.port == ours.port && l.overTLS == ours.overTLS }) {
			if ours.overTLS {
				return "gNMI over TLS on port " + ours.port
			}
			return "gNMI in plaintext on port " + ours.port
		}
	}
	return ""
}

func servesGNMI(config *conftree.Section, vrf string) bool {
	return slices.ContainsFunc(listenersOf(config), func(l listener) bool { return l.vrf == vrf })
}
