package show

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

func (d device) LLDPNeighbors(ctx context.Context) (all getters.LLDPNeighbors, _ error) {
	details, err := d.LLDPDetails(ctx, "")
	for _, n := range details {
		n.Hostname = cmp.Or(n.Hostname, n.ChassisID)
		if strings.ContainsAny(n.Port, ".:-") {
			n.Port = parse.MAC(n.Port)
		}
		all = append(all, n.LLDPNeighbor)
	}
	return all, err
}

func (d device) LLDPDetails(ctx context.Context, port string) (getters.LLDPDetails, error) {
	if err := parse.CheckWord("interface", port); err != nil {
		return nil, err
	}
	command := strings.TrimSpace("show lldp neighbors " + port)
	output, err := d.Run.Text(ctx, command+" detail")
	if err != nil {
		return nil, ciscoshow.UnlessLacking(err)
	}
	all, placed := ciscoshow.Neighbors(output), true
	for i, n := range all {
		all[i].ChassisID = parse.MAC(n.ChassisID)
		placed = placed && n.LocalPort != ""
	}
	if placed {
		return all, nil
	}
	// Older releases name the local ports only in the summary, in the same order.
	summary, err := d.Run.Text(ctx, command)
	if err != nil {
		return nil, err
	}
	_, table, _ := strings.Cut(summary, "Device ID")
	ports := parse.FindAll(summaryRow(), table)
	if len(ports) != len(all) {
		return nil, fmt.Errorf("%q lists %d neighbours, but gave details of %d", command, len(ports), len(all))
	}
	for i := range all {
		all[i].LocalPort = ciscoshow.FullName(ports[i])
	}
	return all, nil
}

// summaryRow goes by columns, since a neighbour's name may have spaces, or run into the port's.
var summaryRow = lazy.Regexp(`(?m)^.{20}(\S{1,15}) *\d+ `)
