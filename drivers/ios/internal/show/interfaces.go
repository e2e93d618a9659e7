package show

import (
	"cmp"
	"context"
	"strings"

	"goproxy/drivers/getters"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/internal/lazy"
)

var hardwareAddress = lazy.Regexp(`(?m)^ +Hardware.+address is +([[:xdigit:].]{14})`)

func (d device) Interfaces(ctx context.Context) (getters.Interfaces, error) {
	return d.Run.Interfaces(ctx, "show interfaces", hardwareAddress())
}

const linkLocalLength = "10"

var (
	unindented = lazy.Regexp(`(?m)^\S`)
	// address matches an IPv4 or a global address with its prefix length, or a link-local one.
	address = lazy.Regexp(`(?m)^ +(?:(?:Internet address is|Secondary address) ([\d.]+)/(\d+)|` +
		`([[:xdigit:]:]+), subnet is \S+/(\d+)|IPv6 is \w+, link-local address is ([[:xdigit:]:]+))`)
)

func (d device) Addresses(ctx context.Context) (getters.Addresses, error) {
	output, err := d.Run.IPInterfaces(ctx, "")
	if err != nil {
		return nil, err
	}
	var book ciscoshow.AddressBook
	for _, section := range ciscoshow.Sections(unindented(), output) {
		name, _, _ := strings.Cut(section, " ")
		for _, a := range address().FindAllStringSubmatch(section, -1) {
			book.Add(name, cmp.Or(a[1], a[3], a[5]), cmp.Or(a[2], a[4], linkLocalLength))
		}
	}
	return book.All, nil
}
