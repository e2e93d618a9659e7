// Package show is the facts and getters of Cisco NX-OS, over SSH and NX-API.
//
// It sends the commands that NAPALM's nxos_ssh and nxos drivers send, so that a
// site's command authorisation need not change. Those two give different
// results for one switch, such as Management0 and mgmt0, and so does this.
// BGP and vPC are read for a roll-out's checks, with commands of their own.
package show

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/cisco"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

// API returns the JSON body of a command's result, or its plain output.
type API func(ctx context.Context, command string, encoding drivers.Encoding) (string, error)

// Getters returns the getters of a switch that is reached over SSH.
func Getters(run ciscoshow.Run) getters.Getters { return overSSH{over(run)} }

// APIGetters returns the getters of a switch that is reached over NX-API.
func APIGetters(api API) getters.Getters {
	run := func(ctx context.Context, command string) (string, error) { return api(ctx, command, drivers.Text) }
	return overAPI{over(run), api}
}

// anyTransport has the getters that read text over both transports.
type anyTransport struct{ ciscoshow.Device }

func over(run ciscoshow.Run) anyTransport {
	return anyTransport{ciscoshow.Device{Run: run, Stamps: stamps(), Secrets: cisco.NXOS().Secrets}}
}

// stamps takes the empty lines after the time, and leaves the "!" before "Startup", as NAPALM does.
var stamps = lazy.Regexp(`(?m)^!(?:Command: show .*|Time:.*\s*$)|Startup config saved at:.*`)

var errNotConfig = errors.New("the output of 'show running-config' is not a config")

// running is for proving that a line is absent, so an excuse must not pass for a config.
func (s anyTransport) running(ctx context.Context) (string, error) {
	config, err := s.Run.Text(ctx, "show running-config")
	if err == nil && !IsConfig(config) {
		return "", errNotConfig
	}
	return config, err
}

// IsConfig tells a printed config from an excuse.
func IsConfig(output string) bool {
	return strings.Contains(output, "!Command: ") || strings.Contains("\n"+output, "\nversion ")
}

func (s anyTransport) LLDPNeighbors(ctx context.Context) (all getters.LLDPNeighbors, _ error) {
	details, err := s.LLDPDetails(ctx, "")
	for _, n := range details {
		if n.Hostname == "N/A" {
			n.Hostname = n.ChassisID
		}
		all = append(all, n.LLDPNeighbor)
	}
	return all, err
}

func (s anyTransport) LLDPDetails(ctx context.Context, port string) (getters.LLDPDetails, error) {
	if err := parse.CheckWord("interface", port); err != nil {
		return nil, err
	}
	output, err := s.Run.Text(ctx, "show lldp neighbors"+parse.Option("interface", port)+" detail")
	if err != nil {
		return nil, ciscoshow.UnlessLacking(err)
	}
	all := ciscoshow.Neighbors(output)
	for _, n := range all {
		if n.LocalPort == "" {
			return nil, ciscoshow.Unreadable("a local port", "Chassis id: "+n.ChassisID)
		}
	}
	return all, nil
}
