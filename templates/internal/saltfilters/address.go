package saltfilters

import (
	"cmp"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"goproxy/internal/ipaddr"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

const eitherVersion = 0

func addressFilters() family {
	return family{
		"is_ip":              isAddress(eitherVersion),
		"is_ipv4":            isAddress(4),
		"is_ipv6":            isAddress(6),
		"ipaddr":             onlyAddresses(eitherVersion),
		"ipv4":               onlyAddresses(4),
		"ipv6":               onlyAddresses(6),
		"ip_host":            perAddress(func(i ipaddr.Interface, _ *int) (any, error) { return i.String(), nil }),
		"network_size":       perAddress(func(i ipaddr.Interface, _ *int) (any, error) { return value.Int(i.Size()), nil }),
		"network_hosts":      perAddress(networkHosts),
		"filter_by_networks": withOne("networks", filterByNetworks),
		"ipwrap":             filters.Plain(ipWrap),
		"mac_str_to_bytes":   on(python.AsText, macToBytes),
	}
}

// address is an address as it was given: with a prefix length, or without.
type address struct {
	ipaddr.Interface
	bare bool
}

func (a address) text() string {
	if a.bare {
		return ipaddr.Format(a.Addr)
	}
	return a.String()
}

func (a address) version() int {
	if a.Addr.Is4() {
		return 4
	}
	return 6
}

// selection says which addresses a filter wants.
type selection struct {
	version int
	options string // kinds of address, between commas
}

func readSelection(a *python.Arguments, version int) selection {
	return selection{version, a.TextOr("options", "")}
}

func (s selection) parse(v any) (address, bool) {
	i, err := ipaddr.ParseInterface(v)
	if err != nil {
		return address{}, false
	}
	text, _ := v.(string)
	a := address{i, !strings.Contains(text, "/") && !python.Is[value.Tuple](v)}
	for option := range strings.SplitSeq(s.options, ",") {
		if !i.Is(strings.TrimSpace(option)) {
			return address{}, false
		}
	}
	return a, s.version == eitherVersion || s.version == a.version()
}

// pick returns the wanted addresses in a text or a list, with IPv4 first.
func (s selection) pick(v any) (picked []address, many bool, err error) {
	items, many := value.Items(v)
	if python.Is[string](v) || python.Is[value.Bytes](v) {
		items = []any{v}
	}
	for _, item := range items {
		if a, ok := s.parse(item); ok {
			picked = append(picked, a)
		}
	}
	slices.SortStableFunc(picked, func(a, b address) int { return a.version() - b.version() })
	return picked, many, python.Usable(items...)
}

func isAddress(version int) filters.Filter {
	return filters.Pure(func(v any, args value.Args) (bool, error) {
		a := python.Read(args)
		_, ok := readSelection(&a, version).parse(v)
		return ok, cmp.Or(a.Done(), python.Usable(v))
	})
}

func onlyAddresses(version int) filters.Filter {
	return filters.Pure(func(v any, args value.Args) (any, error) {
		a := python.Read(args)
		picked, many, err := readSelection(&a, version).pick(v)
		if err = cmp.Or(a.Done(), err); err != nil || !many && picked == nil {
			return nil, err
		}
		return oneOrMany(value.ListOf(value.Map(picked, address.text)), many), nil
	})
}

// perAddress makes a filter that describes one address or each of a list, and
// gives None if there is none. describe adds the elements that it makes to made.
func perAddress(describe func(i ipaddr.Interface, made *int) (any, error)) filters.Filter {
	return filters.Pure(func(v any, args value.Args) (any, error) {
		a := python.Read(args)
		s := readSelection(&a, eitherVersion)
		s.version = a.IntOr("version", eitherVersion)
		picked, many, err := s.pick(v)
		if err = cmp.Or(a.Done(), err); err != nil || picked == nil {
			return nil, err
		}
		descriptions, made := &value.List{}, 0
		for _, address := range picked {
			description, err := describe(address.Interface, &made)
			if err != nil {
				return nil, err
			}
			descriptions.Append(description)
		}
		return oneOrMany(descriptions, many), nil
	})
}

func oneOrMany(list *value.List, many bool) any {
	if many {
		return list
	}
	return list.Items[0]
}

func networkHosts(i ipaddr.Interface, made *int) (any, error) {
	hosts, err := i.Hosts()
	if err != nil {
		return nil, err
	}
	if *made += len(hosts); *made > ipaddr.MaxHosts {
		return nil, &value.LimitError{Limit: "number of hosts in a list of networks", Max: ipaddr.MaxHosts}
	}
	return value.ListOf(value.Map(hosts, ipaddr.Format)), nil
}

func filterByNetworks(v, given any) (any, error) {
	if given == nil {
		return v, nil
	}
	networks, err := python.Map(given, ipaddr.ParseNetwork)
	if err != nil {
		return nil, err
	}
	byInterface, ok := v.(*value.Dict)
	if !ok {
		return inNetworks(v, networks)
	}
	filtered := &value.Dict{}
	for name, addresses := range byInterface.All() {
		kept, err := inNetworks(addresses, networks)
		if err != nil {
			return nil, err
		}
		filtered.Set(name, kept)
	}
	return filtered, nil
}

// inNetworks lists each address once for every network that holds it.
func inNetworks(addresses any, networks []ipaddr.Interface) (*value.List, error) {
	kept := &value.List{}
	items, err := python.Iterate(addresses)
	if err = cmp.Or(err, checkPairs(len(items), len(networks))); err != nil || len(networks) == 0 {
		return kept, err
	}
	for _, item := range items {
		addr, err := ipaddr.ParseAddr(item)
		if err = cmp.Or(err, value.CheckItems(len(kept.Items))); err != nil {
			return nil, err
		}
		for _, network := range networks {
			if network.Contains(addr) {
				kept.Append(item)
			}
		}
	}
	return kept, nil
}

// maxPairs is how many times one filter may try an address against a network.
const maxPairs = 20_000_000

func checkPairs(addresses, networks int) error {
	if int64(addresses)*int64(networks) > maxPairs {
		return &value.LimitError{Limit: "number of addresses times networks", Max: maxPairs}
	}
	return nil
}

func ipWrap(v any) (any, error) {
	if _, many := value.Items(v); many {
		return mapItems(v, bracketed)
	}
	return bracketed(v)
}

func bracketed(v any) (any, error) {
	if _, ok := (selection{version: 6}).parse(v); !ok {
		return v, python.Usable(v)
	}
	addr, err := ipaddr.ParseAddr(value.Str(v))
	return "[" + ipaddr.Format(addr) + "]", err
}

func macToBytes(mac string) (value.Bytes, error) {
	const bare, separated = 12, 17
	if len(mac) == separated {
		mac = strings.ReplaceAll(mac, mac[2:3], "")
	}
	octets, err := hex.DecodeString(mac)
	if err != nil || len(mac) != bare {
		return "", errors.New("a MAC address is six pairs of hexadecimal digits, with or without separators")
	}
	return value.Bytes(octets), nil
}
