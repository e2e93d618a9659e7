// Package getters is the contract for reading a device's state: NAPALM's
// getters, typed.
//
// A getter only reads. A field that the device omits, or gives in a form that
// makes no sense, has the value that NAPALM uses for "unknown", and is no error.
// Results keep the device's order, and [Result.Value] gives them NAPALM's shape.
//
// A platform embeds [None] in a type that has the getters it offers, and its
// connection hands that out as a [Provider].
package getters

import (
	"context"
	"errors"
	"fmt"

	"goproxy/drivers"
)

// Provider is offered by a [drivers.Conn] whose platform has getters.
type Provider interface {
	Getters() Getters
}

// Getters read one device. An empty argument selects everything.
type Getters interface {
	Interfaces(ctx context.Context) (Interfaces, error)
	Counters(ctx context.Context) (Counters, error)
	Addresses(ctx context.Context) (Addresses, error)
	Optics(ctx context.Context) (Optics, error)
	Environment(ctx context.Context) (Environment, error)

	LLDPNeighbors(ctx context.Context) (LLDPNeighbors, error)
	LLDPDetails(ctx context.Context, port string) (LLDPDetails, error)
	ARPTable(ctx context.Context, vrf string) (ARPTable, error)
	MACTable(ctx context.Context) (MACTable, error)
	VLANs(ctx context.Context) (VLANs, error)

	VRFs(ctx context.Context) (VRFs, error)
	Routes(ctx context.Context, query RouteQuery) (Routes, error)
	BGPConfig(ctx context.Context) (BGPConfig, error)
	BGPNeighbors(ctx context.Context) (BGPNeighbors, error)
	BGPSessions(ctx context.Context, neighbor string) (BGPSessions, error)

	NTPServers(ctx context.Context) (NTPServers, error)
	NTPPeers(ctx context.Context) (NTPPeers, error)
	NTPStats(ctx context.Context) (NTPStats, error)
	SNMP(ctx context.Context) (SNMP, error)
	Users(ctx context.Context) (Users, error)
	// Config is for the forms of a config that [drivers.Inspector.Config] does not give.
	Config(ctx context.Context, store drivers.Store, form ConfigForm) (string, error)

	Ping(ctx context.Context, query PingQuery) (Ping, error)
	Traceroute(ctx context.Context, query TracerouteQuery) (Traceroute, error)
}

// Result is what a getter has read.
type Result interface {
	// Value returns it as NAPALM does, in the types of package value.
	Value() any
}

// Confidential is a [Result] that may hold secrets.
type Confidential interface {
	Secrets() []string
}

// Trimmer is the [Getters] of a platform that prints more than its config, such as time stamps.
type Trimmer interface {
	// Trim turns what [drivers.Inspector.Config] gives into what NAPALM's get_config does.
	Trim(config string) string
}

// VRFSpanner is the [Getters] of a platform on which NAPALM's ARP table or addresses are only the default VRF's.
type VRFSpanner interface {
	// InEveryVRF returns getters in which those two cover all VRFs.
	InEveryVRF() Getters
}

// InEveryVRF returns getters whose ARP table and addresses cover all VRFs, on any platform.
func InEveryVRF(g Getters) Getters {
	if spanner, ok := g.(VRFSpanner); ok {
		return spanner.InEveryVRF()
	}
	return g
}

// ConfigForm says how a config is to be shown.
type ConfigForm struct {
	// Full includes the defaults, where the device can show them.
	Full bool
	// Sanitized puts <removed> in the place of each secret.
	Sanitized bool
}

var (
	// ErrUnsupported marks a getter that the platform lacks. Nothing was sent.
	ErrUnsupported = errors.New("not supported on this platform")
	// ErrArgument marks an argument that cannot go into a command. Nothing was sent.
	ErrArgument = errors.New("bad argument")
)

// Unsupported returns the refusal of a getter, by NAPALM's name for it.
func Unsupported(method string) error { return fmt.Errorf("%s is %w", method, ErrUnsupported) }
