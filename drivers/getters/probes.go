package getters

import "goproxy/value"

// PingQuery asks a device to ping. Only the texts after Destination may be empty.
type PingQuery struct {
	Destination, Source, SourceInterface, VRF string
	// Timeout is in seconds, and Size in bytes.
	TTL, Timeout, Size, Count int
}

// Ping is the outcome of ping. Its times are in milliseconds.
type Ping struct {
	// Failure is the device's reason, if it could send nothing.
	Failure               string
	Sent, Lost            int
	Min, Max, Avg, StdDev float64
	Replies               []Probe
}

// Probe is the answer to one packet.
type Probe struct {
	Host, IP string
	RTT      float64
}

// Value implements [Result].
func (p Ping) Value() any {
	if p.Failure != "" {
		return value.NewDict("error", p.Failure)
	}
	return value.NewDict("success", value.NewDict(
		"probes_sent", p.Sent, "packet_loss", p.Lost, "rtt_min", p.Min, "rtt_max", p.Max, "rtt_avg", p.Avg, "rtt_stddev", p.StdDev,
		"results", listed(p.Replies, func(r Probe) any { return value.NewDict("ip_address", r.IP, "rtt", r.RTT) }),
	))
}

// TracerouteQuery asks a device to trace a route. Source and VRF may be empty.
type TracerouteQuery struct {
	Destination, Source, VRF string
	// Timeout is for each probe, in seconds.
	TTL, Timeout int
}

// Traceroute is the outcome of traceroute.
type Traceroute struct {
	// Failure is the device's reason, if it could send nothing.
	Failure string
	Hops    []Hop
}

// Hop has the probes that were sent with one TTL. One that got no answer has
// "*" as its Host and IP, and the timeout as its RTT.
type Hop struct {
	TTL    int
	Probes []Probe
}

// Value implements [Result].
func (t Traceroute) Value() any {
	if t.Failure != "" {
		return value.NewDict("error", t.Failure)
	}
	return value.NewDict("success", keyed(t.Hops, func(hop Hop) (_, _ any) {
		probes := &value.Dict{}
		for i, p := range hop.Probes {
			probes.Set(i+1, value.NewDict("host_name", p.Host, "ip_address", p.IP, "rtt", p.RTT))
		}
		return hop.TTL, value.NewDict("probes", probes)
	}))
}
