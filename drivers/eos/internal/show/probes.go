package show

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
	"goproxy/netconfig/conftree"
)

// Limits on a probe's numbers.
const (
	maxTTL     = 255
	maxTimeout = 3600 // seconds
	maxSize    = 65535
	maxCount   = 100_000
)

func checkRange(name string, n, most int) error {
	if n < 1 || n > most {
		return fmt.Errorf("%w: %s must be from 1 to %d, not %d", getters.ErrArgument, name, most, n)
	}
	return nil
}

// checkProbe checks the arguments that ping and traceroute share.
func checkProbe(destination, source, vrf string, timeout int) error {
	if destination == "" {
		return fmt.Errorf("%w: destination is empty", getters.ErrArgument)
	}
	return cmp.Or(parse.CheckWord("destination", destination), parse.CheckWord("source", source), parse.CheckWord("vrf", vrf),
		checkRange("timeout", timeout, maxTimeout))
}

// Ping ignores the TTL, as NAPALM does. It names its VRF in the command, which leaves the CLI as it is.
func (s Switch) Ping(ctx context.Context, q getters.PingQuery) (getters.Ping, error) {
	if err := cmp.Or(checkProbe(q.Destination, q.Source, q.VRF, q.Timeout), parse.CheckWord("source_interface", q.SourceInterface),
		checkRange("size", q.Size, maxSize), checkRange("count", q.Count, maxCount)); err != nil {
		return getters.Ping{}, err
	}
	output, err := s.text(ctx, fmt.Sprintf("ping%s %s timeout %d size %d repeat %d%s%s", parse.Option("vrf", q.VRF),
		q.Destination, q.Timeout, q.Size, q.Count, parse.Option("source", q.Source), parse.Option("interface", q.SourceInterface)))
	return readPing(output), err
}

// pingReply matches an echo or an unreachable: who sent it, by name and address or by address alone, and its time.
var pingReply = lazy.Regexp(`(?:bytes from|^From) (\S+?)(?: \((\S+)\))?:? icmp_(?:.* time=([\d.]+))?`)

func readPing(output string) (ping getters.Ping) {
	if strings.Contains(output, "connect:") || !strings.Contains(output, "PING") {
		return getters.Ping{Failure: cmp.Or(output, "ping printed nothing")}
	}
	for line := range linesOf(output) {
		reply := pingReply().FindStringSubmatch(strings.Join(line, " "))
		switch {
		case reply != nil && (line[0] != "From" || slices.Contains(line, "Unreachable")):
			ping.Replies = append(ping.Replies, getters.Probe{Host: reply[1], IP: cmp.Or(reply[2], reply[1]), RTT: parse.FloatOr(reply[3], 0)})
		case line.At(2) == "transmitted,":
			ping.Sent = parse.IntOr(line[0], 0)
			ping.Lost = ping.Sent - parse.IntOr(line.At(3), 0)
		case strings.HasPrefix(line.At(1), "min/avg/max"):
			times := conftree.Words(strings.Split(line.After("="), "/"))
			for i, field := range []*float64{&ping.Min, &ping.Avg, &ping.Max, &ping.StdDev} {
				*field = parse.FloatOr(times.At(i), 0)
			}
		}
	}
	return ping
}

// Traceroute goes through bash, as NAPALM does: the CLI's own takes no TTL or timeout.
func (s Switch) Traceroute(ctx context.Context, q getters.TracerouteQuery) (getters.Traceroute, error) {
	if err := cmp.Or(checkProbe(q.Destination, q.Source, q.VRF, q.Timeout), checkRange("ttl", q.TTL, maxTTL)); err != nil {
		return getters.Traceroute{}, err
	}
	output, err := s.textInVRF(ctx, q.VRF, fmt.Sprintf("bash timeout %d traceroute %s %s -m %d -w %d",
		q.TTL*q.Timeout, q.Destination, strings.TrimSpace(parse.Option("-s", q.Source)), q.TTL, q.Timeout))
	return readTraceroute(output, float64(q.Timeout)*1000), err
}

// textInVRF runs a command in a VRF, and leaves that again, since a CLI may outlive the request.
func (s Switch) textInVRF(ctx context.Context, vrf, command string) (string, error) {
	if vrf == "" {
		return s.text(ctx, command)
	}
	const leave = "cli vrf " + parse.DefaultVRF
	outputs, err := s.Run(ctx, drivers.Text, "cli vrf "+vrf, command, leave)
	if rejection, ok := errors.AsType[*drivers.Rejection](err); ok && rejection.Command.Text == command {
		_, leaveErr := s.text(ctx, leave)
		return "", errors.Join(err, leaveErr)
	} else if err != nil {
		return "", err
	}
	return outputs[1], nil
}

func readTraceroute(output string, lostRTT float64) (trace getters.Traceroute) {
	for line := range linesOf(output) {
		if ttl := parse.IntOr(line[0], 0); ttl > 0 {
			trace.Hops = append(trace.Hops, getters.Hop{TTL: ttl, Probes: readProbes(line[1:], lostRTT)})
		}
	}
	if len(trace.Hops) == 0 && !strings.HasPrefix(output, "traceroute to ") {
		trace.Failure = output
	}
	return trace
}

// readProbes reads one hop, where a router is named only before the first of its answers.
func readProbes(w conftree.Words, lostRTT float64) (probes []getters.Probe) {
	probe := getters.Probe{Host: "*", IP: "*"}
	for i, word := range w {
		switch next := w.At(i + 1); {
		case word == "*":
			probe = getters.Probe{Host: "*", IP: "*", RTT: lostRTT}
			probes = append(probes, probe)
		case next == "ms":
			probe.RTT = parse.FloatOr(word, lostRTT)
			probes = append(probes, probe)
		case word == "ms", word[0] == '!': // a note such as !H
		case word[0] == '(':
			probe.IP = parse.IP(strings.Trim(word, "()"))
		default:
			probe.Host, probe.IP = word, parse.IP(word)
		}
	}
	return probes
}
