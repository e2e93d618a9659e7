package ios

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/farend"
)

// eachFamily visits the peers of each address family, if BGP is running.
func eachFamily(w io.Writer, st *cisco.State, visit func(family string, peers []farend.Peer)) {
	if st.Config.Value("router bgp ") == "" {
		fmt.Fprint(w, "% BGP not active\n\n")
		return
	}
	for _, family := range []string{"IPv4 Unicast", "IPv6 Unicast", "VPNv4 Unicast", "VPNv6 Unicast"} {
		visit(family, slices.DeleteFunc(bgpPeers(st.Config), func(p farend.Peer) bool { return familyOf(p) != family }))
	}
}

func showBGP(w io.Writer, st *cisco.State) {
	eachFamily(w, st, func(family string, peers []farend.Peer) {
		fmt.Fprintln(w, "For address family:", family)
		for _, p := range peers {
			showPeer(w, p, st.Established(p))
		}
		fmt.Fprintln(w)
	})
}

func showBGPFamily(w io.Writer, st *cisco.State, words []string) {
	only, _ := netip.ParseAddr(words[len(words)-1])
	eachFamily(w, st, func(family string, peers []farend.Peer) {
		for _, p := range peers {
			if slices.Contains(words, strings.ToLower(strings.Fields(family)[0])) && cmp.Or(only, p.Address) == p.Address {
				showPeer(w, p, st.Established(p))
			}
		}
	})
}

func showBGPSummary(w io.Writer, st *cisco.State) {
	as := st.Config.Value("router bgp ")
	id := cmp.Or(st.Config.Find("router bgp "+as).Value("bgp router-id "), "0.0.0.0")
	eachFamily(w, st, func(family string, peers []farend.Peer) {
		if len(peers) == 0 {
			return
		}
		fmt.Fprintf(w, "For address family: %s\nBGP router identifier %s, local AS number %s\nBGP table version is 9, main routing table version 9\n\n", family, id, as)
		fmt.Fprintln(w, "Neighbor        V           AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd")
		for _, p := range peers {
			state := "0       0        1    0    0 never    Idle"
			if st.Established(p) {
				state = "8       6        9    0    0 00:01:00        3"
			} else if p.Shut {
				state += " (Admin)"
			}
			fmt.Fprintf(w, "%-15s 4 %12s       %s\n", strings.ToUpper(p.Address.String()), p.RemoteAS, state)
		}
		fmt.Fprintln(w)
	})
}

const peerFamily = `
 For address family: %s
                                 Sent       Rcvd
  Prefix activity:               ----       ----
    Prefixes Current:      %10d %10d
    Used as bestpath:             n/a %10d
    Used as multipath:            n/a          0

                                   Outbound    Inbound
  Local Policy Denied Prefixes:    --------    -------
    Total:                                0 %10d

`

const peerMessages = `  Message statistics:
    InQ depth is 0
    OutQ depth is 0

                         Sent       Rcvd
    Updates:       %10d %10d
    Total:         %10d %10d
`

// showPeer prints some of the hundred lines that a switch gives a neighbour. Every session that is up has the same counts.
func showPeer(w io.Writer, p farend.Peer, established bool) {
	vrf, link := "", "external"
	if p.VRF != "default" {
		vrf = "  vrf " + p.VRF + ","
	}
	if p.RemoteAS == p.LocalAS {
		link = "internal"
	}
	address := strings.ToUpper(p.Address.String())
	fmt.Fprintf(w, "BGP neighbor is %s,%s  remote AS %s, %s link\n", address, vrf, p.RemoteAS, link)
	if p.Shut {
		fmt.Fprintln(w, "  Administratively shut down")
	}
	if !established {
		fmt.Fprint(w, "  BGP version 4, remote router ID 0.0.0.0\n  BGP state = Idle, down for never\n")
		fmt.Fprintf(w, peerMessages+peerFamily, 0, 0, 0, 0, familyOf(p), 0, 0, 0, 0)
		fmt.Fprint(w, "  Connections established 0; dropped 0\n  Last reset never\n  No active TCP connection\n\n")
		return
	}
	fmt.Fprint(w, "  BGP version 4, remote router ID 198.51.100.1\n  BGP state = Established, up for 00:01:00\n",
		"  Last read 00:00:10, last write 00:00:10, hold time is 180, keepalive interval is 60 seconds\n",
		"  Neighbor capabilities:\n    Four-octets ASN Capability: advertised and received\n")
	fmt.Fprintf(w, peerMessages+peerFamily, 1, 5, 6, 8, familyOf(p), 1, 3, 2, 1)
	fmt.Fprint(w, "  Connections established 1; dropped 0\n  Last reset never\nConnection state is ESTAB, I/O status: 1, unread input bytes: 0\n")
	fmt.Fprintf(w, "Foreign host: %s, Foreign port: 179\n\n", address)
}
