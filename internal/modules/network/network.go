// Package network holds the functions of Salt's network module that work on
// addresses. Those that inspect or change the proxy's own interfaces are absent.
package network

import (
	"context"
	"fmt"
	"net/netip"
	"os"

	"goproxy/internal/ipaddr"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the network module.
func Module() proxy.Module {
	address, cidr := value.Required("ip_addr"), value.Required("cidr")
	return proxy.Module{Name: "network", Functions: []proxy.Function{
		proxy.Reads.Function("calc_net", "Give the network of an address, from its prefix length or a netmask.",
			calcNet, address, value.Optional("netmask", nil)),
		proxy.Reads.Function("convert_cidr", "Give the network address, netmask and broadcast address of a prefix.", convertCIDR, cidr),
		proxy.Reads.Function("ip_in_subnet", "Tell whether an address, or any of a list, is in a network.", inSubnet, address, cidr),
		proxy.Reads.Function("is_private", "Tell whether an address is set aside from the public internet.", ofAddress(ipaddr.IsPrivate), address),
		proxy.Reads.Function("is_loopback", "Tell whether an address is a loopback address.", ofAddress(ipaddr.IsLoopback), address),
		proxy.Reads.Function("reverse_ip", "Give the name of an address's PTR record.", ofAddress(ipaddr.ReversePointer), address),
		proxy.Reads.Function("get_hostname", "Give the name of the machine that goproxy runs on.",
			func(context.Context, *proxy.Call, value.Bound) (any, error) { return os.Hostname() }),
	}}
}

func ofAddress[R any](describe func(netip.Addr) R) proxy.Body {
	return func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
		addr, err := ipaddr.ParseAddr(args.Get("ip_addr"))
		if err != nil {
			return nil, err
		}
		return describe(addr), nil
	}
}

func calcNet(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	address := args.Get("ip_addr")
	if args.Get("netmask") != nil {
		address = value.Str(address) + "/" + args.Text("netmask")
	}
	i, err := ipaddr.ParseInterface(address)
	if err != nil {
		return nil, err
	}
	return i.Network().String(), nil
}

func convertCIDR(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
	i, err := ipaddr.ParseInterface(args.Get("cidr"))
	if err != nil {
		return nil, err
	}
	return value.NewDict(
		"network", ipaddr.Format(i.Network().Addr),
		"netmask", ipaddr.Format(i.Netmask()),
		"broadcast", ipaddr.Format(i.Broadcast()),
	), nil
}

func inSubnet(_ context.Context, call *proxy.Call, args value.Bound) (any, error) {
	network, err := ipaddr.ParseNetwork(args.Get("cidr"))
	if err != nil {
		call.Note(fmt.Sprintf("network.ip_in_subnet is false, as in Salt, because its network is invalid: %v", err))
		return false, nil
	}
	for _, address := range value.OneOrMany(args.Get("ip_addr")) {
		addr, err := ipaddr.ParseAddr(address)
		if err != nil {
			return nil, err
		}
		if network.Contains(addr) {
			return true, nil
		}
	}
	return false, nil
}
