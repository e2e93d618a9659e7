package eos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"goproxy/internal/lab/eos/internal/config"
)

const (
	modelName = "vEOS-lab"
	// The memory, in KiB.
	memTotal, memFree = 8098984, 6137292
)

// serialNumber derives from the switch's name.
func (s *Switch) serialNumber() string {
	return fmt.Sprintf("SIM%.5X", sha256.Sum256([]byte(s.options.Name)))
}

// systemMAC derives from the switch's name, after Arista's prefix.
func (s *Switch) systemMAC() net.HardwareAddr {
	sum := sha256.Sum256([]byte(s.options.Name))
	return net.HardwareAddr{0x00, 0x1c, 0x73, sum[0], sum[1], sum[2]}
}

func (c *cli) showVersion(call) (reply, error) {
	s := c.sw
	serial, mac := s.serialNumber(), s.systemMAC().String()
	version := s.options.Release.String()
	internal := version + "-38195967." + strings.ReplaceAll(version, ".", "")
	uptime := s.uptime()
	return reply{
		text: fmt.Sprintf("Arista %s\nHardware version:\nSerial number: %s\nSystem MAC address: %s\n\n"+
			"Software image version: %s\nArchitecture: x86_64\nInternal build version: %s\n\n"+
			"Uptime: %d hours and %d minutes\nTotal memory: %d kB\nFree memory: %d kB\n",
			modelName, serial, mac, version, internal, int(uptime.Hours()), int(uptime.Minutes())%60, memTotal, memFree),
		model: object{
			"mfgName":          "Arista",
			"modelName":        modelName,
			"hardwareRevision": "",
			"serialNumber":     serial,
			"systemMacAddress": mac,
			"version":          version,
			"internalVersion":  internal,
			"architecture":     "x86_64",
			"bootupTimestamp":  epochSeconds(s.booted),
			"uptime":           uptime.Seconds(),
			"memTotal":         memTotal,
			"memFree":          memFree,
		},
	}, nil
}

func (c *cli) showHostname(call) (reply, error) {
	name, top := hostname(c.sw.running), c.sw.running.Top()
	fqdn := name
	if domain := cmp.Or(top.Value("dns domain "), top.Value("ip domain-name ")); domain != "" {
		fqdn += "." + domain
	}
	return reply{
		text:  "Hostname: " + name + "\nFQDN:     " + fqdn + "\n",
		model: object{"hostname": name, "fqdn": fqdn},
	}, nil
}

func (c *cli) showClock(call) (reply, error) {
	now := c.sw.options.Now().UTC()
	return reply{
		text:  now.Format(time.ANSIC) + "\nTimezone: UTC\nClock source: local\n",
		model: object{"utcTime": epochSeconds(now), "timezone": "UTC", "clockSource": object{"local": true}},
	}, nil
}

// showVLANs lists each VLAN with its access ports. It leaves trunks out.
func (c *cli) showVLANs(call) (reply, error) {
	top := c.sw.running.Top()
	ports := map[string][]string{}
	for name, settings := range top.All("interface ") {
		if isSwitchport(name, settings) && settings.Value("switchport mode ") == "" {
			id := cmp.Or(settings.Value("switchport access vlan "), "1")
			ports[id] = append(ports[id], name)
		}
	}
	const row = "%-5s %-32s %-9s %s"
	lines := []string{fmt.Sprintf(row, "VLAN", "Name", "Status", "Ports"), fmt.Sprintf(row, "-----", "----", "------", "-----")}
	vlans := object{}
	add := func(id, name string, settings config.Section) {
		name, status := cmp.Or(settings.Value("name "), name), "active"
		if settings.Has("state suspend") {
			status = "suspended"
		}
		members := object{}
		for _, port := range ports[id] {
			members[port] = object{"privatePromoted": false}
		}
		vlans[id] = object{"name": name, "status": status, "dynamic": false, "interfaces": members}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf(row, id, name, status, strings.Join(ports[id], ", "))))
	}
	add("1", "default", top.Find("vlan 1"))
	for id, settings := range top.All("vlan ") {
		if n, err := strconv.Atoi(id); err == nil && n != 1 {
			add(id, fmt.Sprintf("VLAN%04d", n), settings)
		}
	}
	return reply{text: strings.Join(lines, "\n") + "\n", model: object{"vlans": vlans, "sourceDetail": ""}}, nil
}

// A table is the text of a show command, in columns.
type table [][]any

func (t *table) add(cells ...any) { *t = append(*t, cells) }

func (t *table) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range *t {
		_, _ = fmt.Fprintf(w, strings.Repeat("%v\t", len(row)-1)+"%v\n", row...) // A Builder does not fail.
	}
	_ = w.Flush()
	return text.String()
}
