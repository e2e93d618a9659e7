package ciscoshow

import (
	"context"
	"net/netip"
	"regexp"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

var (
	// heading has an interface's name, its state, and that of its line protocol if it tells one.
	heading     = lazy.Regexp(`(?m)^(\S+|Control Plane Interface) +is +(.+?)(?:, +line +protocol +is +(\w+).*)?$`)
	adminState  = lazy.Regexp(`(?m)^admin state is (\w+)`)
	description = lazy.Regexp(`(?m)^ +Description: +(.*?)(?:  MTU \d+ bytes.*|  Internet Address is .*)?$`)
	mtu         = lazy.Regexp(`(?m)(?:^ +|  )MTU (\d+) bytes`)
	bandwidth   = lazy.Regexp(`(?m)(?:^ +|bytes, +|sub MTU \d+, +|^ +, +)BW (\d+) ([KMG]?)bit`)
	members     = lazy.Regexp(`(?m)^ +Members in this channel:(.*)`)
	kbitsPer    = map[string]float64{"": 1e-3, "K": 1, "M": 1e3, "G": 1e6}
)

// Interfaces reads "show interfaces", as a platform spells that. The first group of mac finds an interface's address.
func (run Run) Interfaces(ctx context.Context, command string, mac *regexp.Regexp) (all getters.Interfaces, _ error) {
	output, err := run.Text(ctx, command)
	sections := Sections(heading(), output)
	if len(sections) == 0 && strings.TrimSpace(output) != "" {
		return nil, Unreadable("an interface", output)
	}
	for _, section := range sections {
		first := heading().FindStringSubmatch(section)
		state, protocol := strings.ToLower(first[2]), first[3]
		i := getters.Interface{
			Name: first[1], Description: parse.Find(description(), section), MAC: parse.MAC(parse.Find(mac, section)),
			Up:      protocol == "up" || protocol == "" && strings.HasPrefix(state, "up"),
			Enabled: !strings.Contains(state, "admin"),
			MTU:     parse.IntOr(parse.Find(mtu(), section), -1), Speed: -1, LastFlapped: -1,
			Members: Ports(parse.Find(members(), section)),
		}
		if admin := parse.Find(adminState(), section); admin != "" {
			i.Enabled = admin == "up"
		}
		if bw := bandwidth().FindStringSubmatch(section); bw != nil {
			if n := parse.IntOr(bw[1], -1); n >= 0 {
				i.Speed = float64(n) * kbitsPer[bw[2]] / 1000
			}
		}
		all = append(all, i)
	}
	return all, err
}

// IPInterfaces returns the output of the commands for IPv4 and IPv6 as one text. A device may lack IPv6.
func (run Run) IPInterfaces(ctx context.Context, suffix string) (string, error) {
	v4, err := run.Text(ctx, "show ip interface"+suffix)
	if err != nil {
		return "", err
	}
	v6, err := run.Text(ctx, "show ipv6 interface"+suffix)
	return v4 + "\n" + v6, UnlessLacking(err)
}

// AddressBook gathers the addresses of interfaces, in the order that they are first named.
type AddressBook struct {
	All   getters.Addresses
	index map[string]int
}

// Of returns an interface's entry, which is good until the next call.
func (b *AddressBook) Of(name string) *getters.InterfaceAddresses {
	i, known := b.index[name]
	if !known {
		if b.index == nil {
			b.index = map[string]int{}
		}
		i, b.index[name] = len(b.All), len(b.All)
		b.All = append(b.All, getters.InterfaceAddresses{Name: name, Sparse: true})
	}
	return &b.All[i]
}

// Add gives an interface an address. It passes over text that is none, and an unreadable length is -1.
func (b *AddressBook) Add(name, ip, length string) {
	parsed, err := netip.ParseAddr(ip)
	if err != nil {
		return
	}
	entry, address := b.Of(name), getters.Address{IP: parsed.String(), PrefixLength: parse.IntOr(length, -1)}
	if parsed.Is4() {
		entry.IPv4 = append(entry.IPv4, address)
	} else {
		entry.IPv6 = append(entry.IPv6, address)
	}
}
