package show

import (
	"context"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
)

// Interfaces gives the time of the last flap as the switch does, in epoch seconds.
func (s Switch) Interfaces(ctx context.Context) (all getters.Interfaces, _ error) {
	model, err := s.model(ctx, "show interfaces")
	for name, port := range model.at("interfaces").members() {
		up := port.at("lineProtocolStatus").text() == "up"
		all = append(all, getters.Interface{
			Name: name, Description: port.at("description").text(), MAC: parse.MAC(port.at("physicalAddress").text()),
			Up: up, Enabled: up || port.at("interfaceStatus").text() != "disabled",
			LastFlapped: port.at("lastStatusChangeTimestamp").float(-1),
			MTU:         port.at("mtu").int(0), Speed: port.at("bandwidth").float(0) / 1e6,
			Members: allKeys(port.at("memberInterfaces")),
		})
	}
	return all, err
}

// Counters leaves out subinterfaces.
func (s Switch) Counters(ctx context.Context) (all getters.Counters, _ error) {
	model, err := s.model(ctx, "show interfaces")
	for name, port := range model.at("interfaces").members() {
		if port.at("hardware").text() != "subinterface" {
			counters := port.at("interfaceCounters")
			all = append(all, getters.PortCounters{
				Name: name, TX: traffic(counters, "out", "totalOutErrors"), RX: traffic(counters, "in", "totalInErrors"),
			})
		}
	}
	return all, err
}

func traffic(counters node, way, errorsKey string) getters.Traffic {
	return getters.Traffic{
		Octets: counters.at(way + "Octets").counter(), Unicast: counters.at(way + "UcastPkts").counter(),
		Multicast: counters.at(way + "MulticastPkts").counter(), Broadcast: counters.at(way + "BroadcastPkts").counter(),
		Discards: counters.at(way + "Discards").counter(), Errors: counters.at(errorsKey).counter(),
	}
}

// Addresses lists the interfaces that have IPv4 on, and then those that have only IPv6.
func (s Switch) Addresses(ctx context.Context) (all getters.Addresses, _ error) {
	v4, err := s.model(ctx, "show ip interface")
	if err != nil {
		return nil, err
	}
	v6, err := s.model(ctx, "show ipv6 interface")
	if err != nil && !refusedWith(err, "No IPv6 configured") {
		return nil, err
	}
	v4, v6 = v4.at("interfaces"), v6.at("interfaces")
	for _, name := range allKeys(v4, v6) {
		all = append(all, getters.InterfaceAddresses{Name: name, IPv4: ipv4Addresses(v4.at(name)), IPv6: ipv6Addresses(v6.at(name))})
	}
	return all, nil
}

func ipv4Addresses(port node) (all []getters.Address) {
	port = port.at("interfaceAddress")
	for _, entry := range append([]node{port.at("primaryIp")}, port.at("secondaryIpsOrderedList").items()...) {
		if address := entry.at("address").text(); address != "" && address != "0.0.0.0" {
			all = append(all, getters.Address{IP: address, PrefixLength: entry.at("maskLen").int(0)})
		}
	}
	return all
}

func ipv6Addresses(port node) (all []getters.Address) {
	for _, entry := range append([]node{port.at("linkLocal")}, port.at("addresses").items()...) {
		if address := entry.at("address").text(); address != "" {
			_, length, _ := strings.Cut(entry.at("subnet").text(), "/")
			all = append(all, getters.Address{IP: parse.IP(address), PrefixLength: parse.IntOr(length, 0)})
		}
	}
	return all
}

// Optics has one channel for each port, since EOS lists each lane as a port.
func (s Switch) Optics(ctx context.Context) (all getters.Optics, _ error) {
	model, err := s.model(ctx, "show interfaces transceiver")
	for name, port := range model.at("interfaces").members() {
		level := func(key string) getters.Level { return getters.Level{Instant: port.at(key).float(0)} }
		all = append(all, getters.Transceiver{Port: name, Channels: []getters.Channel{
			{InputPower: level("rxPower"), OutputPower: level("txPower"), BiasCurrent: level("txBias")},
		}})
	}
	return all, err
}
