// Package show is the facts and getters of Junos. It makes the RPCs that NAPALM makes.
package show

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/netconf"
	"goproxy/drivers/internal/parse"
	"goproxy/drivers/junos/internal/language"
	"goproxy/internal/lazy"
	"goproxy/value"
)

// Vendor is the vendor grain.
const Vendor = "Juniper"

// Device has the getters of one device.
type Device struct {
	getters.None
	// Call makes an RPC.
	Call func(ctx context.Context, request netconf.Element) (*netconf.Node, error)
}

// Database names one of a device's configs.
type Database string

// The configs that a device keeps.
const (
	Committed Database = "committed"
	Candidate Database = "candidate"
)

// Database returns a config, in braces.
func (d Device) Database(ctx context.Context, database Database) (string, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-configuration").With("database", string(database)).With("format", "text"))
	if err != nil {
		return "", err
	}
	text := reply.First("configuration-text")
	if text == nil {
		return "", errors.New("the device's reply has no config in it")
	}
	return text.Verbatim(), nil
}

// Config gives the committed config for either store, since the device starts with it.
func (d Device) Config(ctx context.Context, _ drivers.Store, form getters.ConfigForm) (string, error) {
	config, err := d.Database(ctx, Committed)
	if form.Sanitized {
		config = language.Sanitize(config)
	}
	return config, err
}

// Facts leaves empty what the login's class may not see, other than the version.
func (d Device) Facts(ctx context.Context) (drivers.Facts, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-software-information"))
	if err != nil {
		return drivers.Facts{}, err
	}
	software := reply.First("software-information")
	domainOnly := netconf.Tag("configuration", netconf.Tag("system", netconf.Tag("domain-name")))
	var chassis, uptime, system, ports *netconf.Node
	for _, question := range []struct {
		reply   **netconf.Node
		request netconf.Element
	}{
		{&chassis, netconf.Tag("get-chassis-inventory")},
		{&uptime, netconf.Tag("get-system-uptime-information")},
		{&system, netconf.Tag("get-configuration", domainOnly).With("database", string(Committed)).With("inherit", "inherit")},
		{&ports, netconf.Tag("get-interface-information", netconf.Tag("terse"))},
	} {
		if *question.reply, err = d.Call(ctx, question.request); err != nil && !drivers.Rejected(err) {
			return drivers.Facts{}, err
		}
	}
	facts := drivers.Facts{
		Vendor: Vendor, Hostname: software.Text("host-name"), FQDN: software.Text("host-name"),
		Model: strings.ToUpper(software.Text("product-model")), OSVersion: version(software), Serial: serial(chassis),
		Uptime: time.Duration(parse.IntOr(uptime.First("up-time").Attr("seconds"), 0)) * time.Second,
	}
	if domain := system.First("domain-name").Text(); domain != "" {
		facts.FQDN += "." + domain
	}
	facts.Interfaces = value.Map(ports.All("physical-interface"), func(port *netconf.Node) string { return port.Text("name") })
	return facts, nil
}

// Release returns the version of Junos, such as 24.4R2.21.
func (d Device) Release(ctx context.Context) (string, error) {
	reply, err := d.Call(ctx, netconf.Tag("get-software-information"))
	return version(reply.First("software-information")), err
}

var bracketed = lazy.Regexp(`\[(.+)\]`)

// version falls back on a package's comment, which is all that releases before 15.1 give.
func version(software *netconf.Node) string {
	return cmp.Or(software.Text("junos-version"), parse.Find(bracketed(), software.Text("package-information", "comment")))
}

func serial(inventory *netconf.Node) string {
	found := inventory.First("chassis").Text("serial-number")
	for _, module := range inventory.All("chassis-module") {
		if name := module.Text("name"); name == "Backplane" || name == "Midplane" {
			found = cmp.Or(found, module.Text("serial-number"))
		}
	}
	return found
}
