package show

import (
	"cmp"
	"context"
	"regexp"

	"goproxy/drivers"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
)

const unknown = "Unknown"

var (
	hostname  = lazy.Regexp(`(?m)^ *(\S+) uptime is `)
	uptime    = lazy.Regexp(`(?m)^ *\S+ uptime is (.*)`)
	serial    = lazy.Regexp(`Processor board ID (.*)`)
	baseMAC   = lazy.Regexp(`(?i)Base ethernet MAC Address *: *(\S+)`)
	release   = lazy.Regexp(`(?:Cisco IOS Software(?: \[.*?\])?,|IOS \(tm\)) (.*)`)
	model     = lazy.Regexp(`(?i)Cisco (\S+) .+bytes of`)
	domain    = lazy.Regexp(`Default domain is (.*)`)
	briefPort = lazy.Regexp(`(?m)^(\S+) +\S+ +(?:YES|NO) `)
)

// Facts reads what the device is.
func Facts(ctx context.Context, run ciscoshow.Run) (drivers.Facts, error) {
	outputs, err := run.Texts(ctx, "show version", "show hosts", "show ip interface brief")
	if err != nil {
		return drivers.Facts{}, err
	}
	version, hosts, brief := outputs[0], outputs[1], outputs[2]
	fact := func(pattern *regexp.Regexp) string { return cmp.Or(parse.Find(pattern, version), unknown) }
	facts := drivers.Facts{
		Vendor: "Cisco", Hostname: fact(hostname()), FQDN: unknown, Model: fact(model()), Serial: fact(serial()),
		OSVersion: fact(release()), Uptime: ciscoshow.Uptime(fact(uptime())), SystemMAC: parse.Find(baseMAC(), version),
	}
	// Without a domain this ends in ".not set", which is NAPALM's grain too.
	if name := parse.Find(domain(), hosts); name != "" && facts.Hostname != unknown {
		facts.FQDN = facts.Hostname + "." + name
	}
	facts.Interfaces = parse.FindAll(briefPort(), brief)
	return facts, nil
}
