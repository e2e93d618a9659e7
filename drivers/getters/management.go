package getters

import (
	"goproxy/drivers"
	"goproxy/value"
)

// NTPServers is get_ntp_servers.
type NTPServers []NTPServer

// NTPServer is a configured server. Its Address is as the config has it.
type NTPServer struct {
	Address, VRF, SourceAddress string
	Port, Version               int
	IBurst, Prefer              bool
	// KeyID is -1 without a key.
	KeyID int
}

// Value implements [Result].
func (all NTPServers) Value() any {
	return keyed(all, func(s NTPServer) (_, _ any) {
		return s.Address, value.NewDict("port", s.Port, "version", s.Version, "association_type", "SERVER",
			"iburst", s.IBurst, "prefer", s.Prefer, "network_instance", s.VRF, "source_address", s.SourceAddress,
			"key_id", s.KeyID, "address", s.Address)
	})
}

// NTPPeers is get_ntp_peers: their addresses.
type NTPPeers []string

// Value implements [Result].
func (all NTPPeers) Value() any { return named(all) }

// NTPStats is get_ntp_stats.
type NTPStats []NTPAssociation

// NTPAssociation is one row of ntpq's table. Its times are in milliseconds.
type NTPAssociation struct {
	Remote, ReferenceID, Type, When string
	Synchronized                    bool
	Stratum, Poll                   int
	// Reachability has the octal digits that ntpq prints, read as decimal.
	Reachability          int
	Delay, Offset, Jitter float64
}

// Value implements [Result].
func (all NTPStats) Value() any {
	return listed(all, func(a NTPAssociation) any {
		return value.NewDict("remote", a.Remote, "synchronized", a.Synchronized, "referenceid", a.ReferenceID,
			"stratum", a.Stratum, "type", a.Type, "when", a.When, "hostpoll", a.Poll, "reachability", a.Reachability,
			"delay", a.Delay, "offset", a.Offset, "jitter", a.Jitter)
	})
}

// SNMP is get_snmp_information.
type SNMP struct {
	ChassisID, Location, Contact string
	Communities                  []Community
}

// Community has the Mode "ro" or "rw", and may have an IPv4 ACL.
type Community = drivers.Community

// Value implements [Result].
func (s SNMP) Value() any {
	return value.NewDict("chassis_id", s.ChassisID, "location", s.Location, "contact", s.Contact,
		"community", keyed(s.Communities, func(c Community) (_, _ any) {
			return c.Name, value.NewDict("acl", c.ACL, "mode", c.Mode)
		}))
}

// Secrets implements [Confidential].
func (s SNMP) Secrets() []string {
	return value.Map(s.Communities, func(c Community) string { return c.Name })
}

// Users is get_users.
type Users []User

// User is a local account.
type User struct {
	Name  string
	Level int
	// Password is the hash, if the device tells it.
	Password string
	SSHKeys  []string
	// Other is what else the platform tells, such as "role". It may be nil.
	Other *value.Dict
}

// Value implements [Result].
func (all Users) Value() any {
	return keyed(all, func(u User) (_, _ any) {
		account := &value.Dict{}
		account.Update(u.Other)
		account.Update(value.NewDict("level", u.Level, "password", u.Password, "sshkeys", value.ListOf(u.SSHKeys)))
		return u.Name, account
	})
}

// Secrets implements [Confidential].
func (all Users) Secrets() []string {
	return value.Map(all, func(u User) string { return u.Password })
}
