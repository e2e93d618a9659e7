package lab

import (
	"net"
	"net/netip"
	"strconv"

	"goproxy/internal/lab/wiring"
)

// With [Options.Hosts], the first switches form a chain, and each has a host. sw1 is the hosts' router.
const (
	maxChain                     = 200
	hostVLAN                     = 110
	hostPort, backPort, nextPort = 5, 7, 8
)

// chain returns the wiring of the switch at index n.
func chain(n int, o Options, chosen []platform) (w wiring.Wiring) {
	length := min(o.Count, maxChain)
	if !o.Hosts || n >= length {
		return w
	}
	port := func(at, number int) string { return chosen[at%len(chosen)].portPrefix + strconv.Itoa(number) }
	if n > 0 {
		w.Links = append(w.Links, wiring.Link{Port: port(n, backPort), Neighbour: switchID(n - 1), RemotePort: port(n-1, nextPort)})
	}
	if n < length-1 {
		w.Links = append(w.Links, wiring.Link{Port: port(n, nextPort), Neighbour: switchID(n + 1), RemotePort: port(n+1, backPort)})
	}
	for at := range length {
		number := byte(at + 1)
		host := wiring.Host{MAC: net.HardwareAddr{0x00, 0x00, 0x5e, 0x00, 0x53, number}, VLAN: hostVLAN, Port: port(n, hostPort)}
		if at < n {
			host.Port = port(n, backPort)
		} else if at > n {
			host.Port = port(n, nextPort)
		}
		if n == 0 {
			host.Address = netip.AddrFrom4([4]byte{10, 1, hostVLAN, number})
		}
		w.Hosts = append(w.Hosts, host)
	}
	return w
}

func switchID(n int) string { return "sw" + strconv.Itoa(n+1) }
