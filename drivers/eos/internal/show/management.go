package show

import (
	"context"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
	"goproxy/value"
)

// NTPServers asks for the interfaces' addresses too if a server names its source.
func (s Switch) NTPServers(ctx context.Context) (servers getters.NTPServers, _ error) {
	config, err := s.text(ctx, "show running-config | section ntp")
	if err != nil {
		return nil, err
	}
	var addresses getters.Addresses
	for line := range linesOf(config) {
		rest, isServer := line.Cut("ntp", "server")
		server := getters.NTPServer{VRF: "default", Port: 123}
		if rest.At(0) == "vrf" && len(rest) > 2 {
			server.VRF, rest = rest[1], rest[2:]
		}
		if !isServer || len(rest) == 0 {
			continue
		}
		options := rest[1:]
		server.Address = rest[0]
		server.Version, server.KeyID = parse.IntOr(options.After("version"), 4), parse.IntOr(options.After("key"), -1)
		server.IBurst, server.Prefer = slices.Contains(options, "iburst"), slices.Contains(options, "prefer")
		if source := options.After("local-interface"); source != "" {
			if addresses == nil {
				if addresses, err = s.Addresses(ctx); err != nil {
					return nil, err
				}
			}
			server.SourceAddress = sourceAddress(addresses, source, server.Address)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// sourceAddress returns an interface's first address, of the server's family if it has one.
func sourceAddress(all getters.Addresses, name, server string) string {
	for _, i := range all {
		candidates := slices.Concat(i.IPv4, i.IPv6)
		if strings.Contains(server, ":") {
			candidates = slices.Concat(i.IPv6, i.IPv4)
		}
		if i.Name == name && len(candidates) > 0 {
			return candidates[0].IP
		}
	}
	return ""
}

// NTPStats reads ntpq's table.
func (s Switch) NTPStats(ctx context.Context) (stats getters.NTPStats, _ error) {
	table, err := s.text(ctx, "show ntp associations")
	for line := range strings.Lines(table) {
		// The first column tells what ntpd thinks of the source.
		const columns, tallyCodes = 10, "*+-#.xo"
		tally := line[0]
		if strings.IndexByte(tallyCodes, tally) >= 0 {
			line = line[1:]
		}
		row := strings.Fields(line)
		if len(row) != columns || parse.IntOr(row[2], -1) < 0 {
			continue
		}
		stats = append(stats, getters.NTPAssociation{
			Remote: row[0], Synchronized: tally == '*', ReferenceID: row[1], Stratum: parse.IntOr(row[2], 0),
			Type: row[3], When: row[4], Poll: parse.IntOr(row[5], 0), Reachability: parse.IntOr(row[6], 0),
			Delay: parse.FloatOr(row[7], 0), Offset: parse.FloatOr(row[8], 0), Jitter: parse.FloatOr(row[9], 0),
		})
	}
	return stats, err
}

// SNMP takes the communities from the config, since no model has them.
func (s Switch) SNMP(ctx context.Context) (getters.SNMP, error) {
	models, err := s.models(ctx, "show snmp v2-mib chassis", "show snmp v2-mib location", "show snmp v2-mib contact")
	if err != nil {
		return getters.SNMP{}, err
	}
	snmp := getters.SNMP{
		ChassisID: models[0].at("chassisId").text(),
		// Some releases put these in quotes.
		Location: strings.Trim(models[1].at("location").text(), `"`),
		Contact:  strings.Trim(models[2].at("contact").text(), `"`),
	}
	config, err := s.text(ctx, "show running-config | section snmp-server community")
	for line := range linesOf(config) {
		if rest, ok := line.Cut("snmp-server", "community"); ok && len(rest) > 0 {
			snmp.Communities = append(snmp.Communities, ReadCommunity(rest).Community)
		}
	}
	return snmp, err
}

// Community is an SNMP community with all its options.
type Community struct {
	drivers.Community
	View, IPv6 string // each with its keyword, or empty
}

// ReadCommunity reads "NAME [view VIEW] [ro|rw] [ipv6 ACL] [ACL]".
func ReadCommunity(w conftree.Words) Community {
	c := Community{Community: drivers.Community{Name: w[0], Mode: "ro"}}
	for i := 1; i < len(w); i++ {
		switch w[i] {
		case "ro", "rw":
			c.Mode = w[i]
		case "view":
			i++
			c.View = "view " + w.At(i)
		case "ipv6":
			i++
			c.IPv6 = "ipv6 " + w.At(i)
		default:
			c.ACL = w[i]
		}
	}
	return c
}

// Users lists the local accounts.
func (s Switch) Users(ctx context.Context) (users getters.Users, _ error) {
	model, err := s.model(ctx, "show users accounts")
	for name, account := range model.at("users").members() {
		user := getters.User{Name: name, Other: &value.Dict{}}
		for key, field := range account.members() {
			switch key {
			case "username", "password":
			case "privLevel":
				user.Level = field.int(0)
			case "secret":
				user.Password = field.text()
			case "sshAuthorizedKey":
				if key := field.text(); key != "" {
					user.SSHKeys = []string{key}
				}
			default:
				user.Other.Set(key, field.v)
			}
		}
		users = append(users, user)
	}
	return users, err
}

// Config sanitizes both configs here, since EOS does so only for the running
// one, and what it hides there depends on the release.
func (s Switch) Config(ctx context.Context, store drivers.Store, form getters.ConfigForm) (string, error) {
	command := "show " + string(store) + "-config"
	if form.Full && store == drivers.Running {
		command += " all"
	}
	if form.Sanitized && store == drivers.Running {
		command += " sanitized"
	}
	config, err := s.text(ctx, command)
	if form.Sanitized {
		config = parse.Sanitize(config, s.Secrets)
	}
	return config, err
}
