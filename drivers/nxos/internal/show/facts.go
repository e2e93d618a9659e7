package show

import (
	"cmp"
	"context"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/ciscoshow"
	"goproxy/drivers/internal/parse"
	"goproxy/internal/lazy"
	"goproxy/value"
)

const vendor = "Cisco"

var (
	uptime      = lazy.Regexp(` uptime is (.*)`)
	release     = lazy.Regexp(`(?m)^ *(?:system|NXOS): +version (\S+)`)
	chassis     = lazy.Regexp(`(?m)^ +cisco (.* [cC]hassis)`)
	bareChassis = lazy.Regexp(`(?m)^ +cisco (.*) \(.*hassis`)
	domain      = lazy.Regexp(`Default domain.* is (.*)`)
	statusPort  = lazy.Regexp(`(?m)^([A-Za-z]\S*\d)\s`)
	listedSN    = lazy.Regexp(`(?m)^NAME: +"Chassis",.*\nPID:.*SN: +(\w*)`)
)

// Facts reads over SSH what the switch is.
func Facts(ctx context.Context, run ciscoshow.Run) (drivers.Facts, error) {
	outputs, err := run.Texts(ctx, "show version", "show hosts", "show interface status", "show hostname")
	if err != nil {
		return drivers.Facts{}, err
	}
	version, hosts, status := outputs[0], outputs[1], outputs[2]
	facts := drivers.Facts{
		Vendor: vendor, Hostname: strings.TrimSpace(outputs[3]), OSVersion: parse.Find(release(), version),
		Model:  cmp.Or(parse.Find(chassis(), version), parse.Find(bareChassis(), version)),
		Uptime: ciscoshow.Uptime(parse.Find(uptime(), version)),
	}
	if name := parse.Find(domain(), hosts); strings.Count(facts.Hostname, ".") >= 2 {
		facts.FQDN, facts.Hostname = facts.Hostname, strings.TrimSuffix(facts.Hostname, "."+name)
	} else if name != "" {
		facts.FQDN = facts.Hostname + "." + name
	}
	facts.Interfaces = value.Map(parse.FindAll(statusPort(), status), ciscoshow.FullName)
	facts.Serial, err = serialOverSSH(ctx, run)
	return facts, err
}

// serialOverSSH falls back on text, for the releases that print no JSON.
func serialOverSSH(ctx context.Context, run ciscoshow.Run) (string, error) {
	const command = "show inventory | json"
	output, err := run.Text(ctx, command)
	if err != nil && !ciscoshow.Lacks(err) {
		return "", err
	}
	if inventory, err := parseObject(command, output); err == nil && inventory != nil {
		return serial(inventory), nil
	}
	output, err = run.Text(ctx, "show inventory")
	return parse.Find(listedSN(), output), err
}

func serial(inventory object) string {
	for _, part := range inventory.rows("inv") {
		if strings.Trim(part.text("name"), `"`) == "Chassis" {
			return part.text("serialnum")
		}
	}
	return ""
}

// APIFacts reads over NX-API what the switch is.
func APIFacts(ctx context.Context, api API) (_ drivers.Facts, err error) {
	var replies [4]object
	for i, command := range [...]string{"show inventory", "show version", "show interface", "show hostname"} {
		if replies[i], err = api.object(ctx, command); err != nil {
			return drivers.Facts{}, err
		}
	}
	inventory, version, ports, host := replies[0], replies[1], replies[2], replies[3]
	var up string
	for _, unit := range []string{"days", "hrs", "mins", "secs"} {
		up += version.text("kern_uptm_"+unit) + unit + " "
	}
	facts := drivers.Facts{
		Vendor: vendor, Hostname: version.text("host_name"), FQDN: host.text("hostname"), Model: version.text("chassis_id"),
		Serial: serial(inventory), OSVersion: version.text("sys_ver_str", "kickstart_ver_str", "nxos_ver_str"), Uptime: ciscoshow.Uptime(up),
	}
	facts.Interfaces = value.Map(ports.rows("interface"), func(port object) string { return port.text("interface") })
	return facts, nil
}
