package eos

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/syntax"
)

// maxProbes bounds the output of a ping, which a real switch bounds by taking its time.
const maxProbes = 10000

func (c *cli) setVRF(in call) (reply, error) {
	if !slices.Contains(vrfNames(c.sw.running.Top()), in.last()) {
		return reply{}, failed("VRF %s not configured.", in.last())
	}
	c.vrf = in.last()
	return reply{}, nil
}

// A probe is what would become of a packet. None is sent.
type probe struct {
	to       netip.Addr
	failure  string // why it would not leave the switch
	gateway  netip.Addr
	answered bool
}

// probe reads "COMMAND [vrf NAME] [ip|ipv6] HOST". The only names that resolve are those of "ip host".
func (c *cli) probe(words []string) (probe, error) {
	n, vrf, rest := c.sw.network(), cmp.Or(c.vrf, defaultVRF), words[1:]
	if len(rest) > 2 && rest[0] == "vrf" {
		vrf, rest = rest[1], rest[2:]
	}
	if len(rest) > 1 && (rest[0] == "ip" || rest[0] == "ipv6") {
		rest = rest[1:]
	}
	if _, err := n.vrfs(vrf); err != nil {
		return probe{}, err
	}
	known, _, _ := strings.Cut(n.top.Value("ip host "+rest[0]+" "), " ")
	to, _ := netip.ParseAddr(cmp.Or(known, rest[0]))
	p := probe{to: to}
	ways := routeQuery{v6: to.Is6(), target: netip.PrefixFrom(to, to.BitLen())}.of(n.routes(vrf))
	switch {
	case !to.IsValid():
		p.failure = words[0] + ": " + rest[0] + ": Name or service not known\n"
	case to.IsLoopback() || n.owns(vrf, to):
		p.answered = true
	case len(ways) == 0:
		p.failure = "connect: Network is unreachable\n"
	default:
		p.gateway = ways[0].nextHop
		p.answered = ways[0].protocol == "bgp" || slices.ContainsFunc(n.neighbours(vrf), func(host neighbour) bool { return host.address == to })
	}
	return p, nil
}

// number reads the option after a keyword.
func number(words []string, keyword string, fallback, highest int) (int, error) {
	if !slices.Contains(words, keyword) {
		return fallback, nil
	}
	n, err := strconv.Atoi(syntax.After(words, keyword))
	if err != nil || n < 1 || n > highest {
		return 0, config.NewSyntaxError(words, slices.Index(words, keyword)+1)
	}
	return n, nil
}

func (c *cli) ping(in call) (reply, error) {
	const ipHeader, icmpHeader = 20, 8
	count, countErr := number(in.words, "repeat", 5, maxProbes)
	size, sizeErr := number(in.words, "size", 100, 18024)
	p, err := c.probe(in.words)
	if err := cmp.Or(countErr, sizeErr, err); err != nil || p.failure != "" {
		return messageReply(p.failure), err
	}
	size = max(size, ipHeader+icmpHeader)
	var text strings.Builder
	fmt.Fprintf(&text, "PING %s (%[1]s) %d(%d) bytes of data.\n", p.to, size-ipHeader-icmpHeader, size)
	received, loss, times := 0, 100, ""
	if p.answered {
		received, loss, times = count, 0, "rtt min/avg/max/mdev = 0.250/0.250/0.250/0.000 ms\n"
	}
	for i := range received {
		fmt.Fprintf(&text, "%d bytes from %s: icmp_seq=%d ttl=64 time=0.250 ms\n", size-ipHeader, p.to, i+1)
	}
	fmt.Fprintf(&text, "\n--- %s ping statistics ---\n%d packets transmitted, %d received, %d%% packet loss, time %dms\n%s",
		p.to, count, received, loss, count, times)
	return messageReply(text.String()), nil
}

// messageReply is the output of a program that has no model of its own.
func messageReply(text string) reply {
	return reply{text: text, model: object{"messages": []string{text}}}
}

func (c *cli) traceroute(in call) (reply, error) {
	hops, hopsErr := number(in.words, "-m", 30, 255)
	p, err := c.probe(in.words)
	if err := cmp.Or(hopsErr, err); err != nil || p.failure != "" {
		return messageReply(p.failure), err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "traceroute to %s (%[1]s), %d hops max, 60 byte packets\n", p.to, hops)
	const answer = "%2d  %s (%[2]s)  0.250 ms  0.250 ms  0.250 ms\n"
	if p.answered {
		fmt.Fprintf(&text, answer, 1, p.to)
		return messageReply(text.String()), nil
	}
	for hop := 1; hop <= hops; hop++ {
		if hop == 1 && p.gateway.IsValid() {
			fmt.Fprintf(&text, answer, hop, p.gateway)
		} else {
			fmt.Fprintf(&text, "%2d  * * *\n", hop)
		}
	}
	return messageReply(text.String()), nil
}

// shellTraceroute is the one use of the shell that is simulated: "bash timeout N traceroute HOST ...".
func (c *cli) shellTraceroute(in call) (reply, error) {
	return c.traceroute(call{words: in.words[3:]})
}
