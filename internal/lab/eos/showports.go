package eos

import (
	"fmt"
	"goproxy/internal/lab/internal/syntax"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// eachPort makes a reply with a model and a row for each port that describe returns a model for.
// The ports may be listed between "show interfaces" and the given keyword.
func (c *cli) eachPort(in call, keyword, key string, head []any, describe func(port) (object, []any)) (reply, error) {
	ports, err := c.sw.namedPorts(in.words[2:max(2, slices.Index(in.words, keyword))])
	models, text := object{}, table{append([]any{"Port"}, head...)}
	for _, p := range ports {
		if model, row := describe(p); model != nil {
			models[p.name] = model
			text.add(append([]any{p.name}, row...)...)
		}
	}
	return reply{text: text.String(), model: object{key: models}}, err
}

func (c *cli) showStatus(in call) (reply, error) {
	return c.eachPort(in, "status", "interfaceStatuses", []any{"Name", "Status", "Vlan"}, func(p port) (object, []any) {
		if !p.physical() && !p.isChannel() {
			return nil, nil
		}
		description := p.settings.Value("description ")
		status, _ := p.status()
		_, bandwidth := p.hardware()
		vlan, information := p.vlan()
		return object{
			"description": description, "linkStatus": status, "lineProtocolStatus": p.lineProtocol(),
			"bandwidth": bandwidth, "duplex": "duplexFull", "vlanInformation": information,
		}, []any{description, status, vlan}
	})
}

// vlan returns the column of that name in "show interfaces status", and its model.
func (p port) vlan() (string, object) {
	switch forwarding, _ := p.forwarding(); {
	case p.channel() != "":
		member := "in " + strings.Replace(p.channel(), "Port-Channel", "Po", 1)
		return member, object{"interfaceForwardingModel": "dataLink", "vlanExplanation": member}
	case p.routed():
		return forwarding, object{"interfaceForwardingModel": forwarding, "interfaceMode": forwarding}
	case p.settings.Has("switchport mode trunk"):
		return "trunk", object{"interfaceForwardingModel": forwarding, "interfaceMode": "trunk"}
	default:
		id := p.settings.Number("switchport access vlan ", 1)
		return strconv.Itoa(id), object{"interfaceForwardingModel": forwarding, "interfaceMode": forwarding, "vlanId": id}
	}
}

// showErrdisabled lists none, since no simulated port has errors.
func (c *cli) showErrdisabled(call) (reply, error) {
	return reply{model: object{"interfaceStatuses": object{}}}, nil
}

func (c *cli) showDescriptions(in call) (reply, error) {
	return c.eachPort(in, "description", "interfaceDescriptions", []any{"Status", "Protocol", "Description"}, func(p port) (object, []any) {
		description, status := p.settings.Value("description "), syntax.UpOrDown(p.up())
		if p.shut() {
			status = "adminDown"
		}
		return object{"description": description, "interfaceStatus": status, "lineProtocolStatus": p.lineProtocol()},
			[]any{status, p.lineProtocol(), description}
	})
}

// showLosses counts errors or discards, of which there are none.
func (c *cli) showLosses(in call) (reply, error) {
	key, counters := "interfaces", []any{"inDiscards", "outDiscards"}
	if in.last() == "errors" {
		key = "interfaceErrorCounters"
		counters = []any{"fcsErrors", "alignmentErrors", "symbolErrors", "inErrors", "frameTooShorts", "frameTooLongs", "outErrors"}
	}
	return c.eachPort(in, "counters", key, counters, func(p port) (model object, row []any) {
		if !p.physical() {
			return nil, nil
		}
		model = object{}
		for _, counter := range counters {
			model[fmt.Sprint(counter)], row = 0, append(row, 0)
		}
		return model, row
	})
}

func (c *cli) showIPBrief(in call) (reply, error) {
	return c.eachPort(in, "", "interfaces", []any{"IP Address", "Status", "Protocol"}, func(p port) (object, []any) {
		if !p.routed() || strings.HasPrefix(p.name, "Vxlan") {
			return nil, nil
		}
		model := layer3Model(p)
		addresses, primary := p.ipv4Model()
		_, state := p.status()
		model["interfaceAddress"] = object{"ipAddr": addresses["primaryIp"]}
		delete(model, "vrf")
		return model, []any{primary, state, p.lineProtocol()}
	})
}

func (c *cli) showChannels(in call) (reply, error) {
	ports := portsOf(c.sw.running.Top())
	return c.eachPort(in, "", "portChannels", []any{"Active", "Inactive"}, func(channel port) (object, []any) {
		if !channel.isChannel() {
			return nil, nil
		}
		active, inactive := object{}, object{}
		for _, p := range ports {
			switch {
			case p.channel() != channel.name:
			case p.up() && channel.up():
				active[p.name] = object{}
			default:
				inactive[p.name] = object{"reasonUnconfigured": "link down"}
			}
		}
		names := func(members object) string { return strings.Join(slices.Sorted(maps.Keys(members)), ",") }
		return object{"activePorts": active, "inactivePorts": inactive}, []any{names(active), names(inactive)}
	})
}
