package cisco

import (
	"errors"
	"strings"
	"testing"

	"goproxy/drivers"
)

func TestTheConfigDecidesWhatAWarningMeant(t *testing.T) {
	const (
		port, odd, calm = "interface GigabitEthernet1\n", "% Not so fast", "Hm"
		route           = "ip route 0.0.0.0 0.0.0.0 "
	)
	for name, c := range map[string]struct {
		before, text, after string // the device prints something about each line that ends in <
		printed             string
		refused             int
	}{
		"present":                    {port, "int gi1\n mtu 9000<", port + " mtu 9000", odd, 0},
		"absent":                     {port, "int gi1\n mtu 9000<", port, calm, 2},
		"with its old value":         {port + " mtu 2000", "int gi1\n mtu 9000<", port + " mtu 2000", calm, 2},
		"under another parent":       {port, "int gi1\n mtu 9000<", port + "interface Vlan1\n mtu 9000", calm, 2},
		"on only some of a range":    {port, "int range gi1-2\n mtu 9000<", port + " mtu 9000\ninterface GigabitEthernet2", calm, 2},
		"the second of three":        {"", "no ntp server a<\nwidget 1<\nno ntp server b<", "", calm, 2},
		"cut short, and there":       {route + "GigabitEthernet1", "ip rou 0.0.0.0 0.0.0.0 gi1<", route + "GigabitEthernet1", odd, 0},
		"only like another":          {route + "GigabitEthernet11", route + "gi1<", route + "GigabitEthernet11", calm, 1},
		"printed with more":          {"", "widget a b<", "widget a b version 2", odd, 0},
		"beside one that was taken":  {"", "widget a b<\nwidget a c", "widget a c version 2", calm, 1},
		"a numbered rule":            {"", "ip access-list extended A\n permit ip any any<", "ip access-list extended A\n 10 permit ip any any", odd, 0},
		"a new hash":                 {"username a secret 9 x", "username a secret b<", "username a secret 9 y", odd, 0},
		"the old hash":               {"username a secret 9 x", "username a secret b<\nusername c secret d", "username a secret 9 x\nusername c secret 9 y", calm, 1},
		"the same key, and a caveat": {"tacacs-server key 7 0A", "tacacs-server key 0 b<", "tacacs-server key 7 0A", "Warning: type 7 is going", 0},
		"a default":                  {port, "int gi1\n mtu 1500<", port, odd, 0},
		"a default that we lack":     {"widget size 9", "widget size 1<", "", calm, 0},
		"a no that worked":           {port + " shutdown", "int gi1\n no shut<", port, odd, 0},
		"a no that did not":          {port + " shutdown", "int gi1\n no shut<", port + " shutdown", calm, 2},
		"an abbreviated no":          {"widget size 9", "no widg size 9<", "widget size 9", calm, 1},
		"a no of what is not there":  {"", "no widget<", "", "% Widget not found", 0},
		"a no that is not printed":   {"", "no ip domain lookup<", "", calm, 1},
		"overridden":                 {port, "int gi1\n mtu 9000<\nint gi1\n mtu 2000", port + " mtu 2000", odd, 0},
		"taken away again":           {"", "interface Vlan5<\n mtu 9000<\nno interface Vlan5", "", odd, 0},
		"put back":                   {"ntp server a", "no ntp server a<\nntp server a", "ntp server a", odd, 0},
		"twice refused":              {port, "int gi1\n mtu 9000<\n mtu 9000<", port, calm, 3},
		"an absent opener":           {"", "interface Vlan5<\n mtu 9000", "", calm, 1},
		"hidden":                     {"", "snmp-server user a b v3<", "", calm, 0},
		"hidden, with a complaint":   {"", "snmp-server user a b v3<", "", "The group is not valid", 1},
		"a VLAN of VTP":              {"", "vlan 5<\n name a<", "", calm, 0},
		"a VLAN without VTP":         {"vtp mode off", "vlan 5<", "vtp mode off", calm, 1},
		"a known notice":             {"", "line vty 0 15\n login<", "line vty 0 4\nline vty 5 15", "% Login disabled on line 2, until 'password' is set", 0},
		"a notice and then more":     {port, "int gi1\n switchport access vlan 5<", port, "% Access VLAN does not exist. Creating vlan 5\n% No room", 2},
		"another body":               {"banner motd ^Ca^C", "banner motd #b#<", "banner motd ^Ca^C", calm, 1},
	} {
		commands, lines := split(t, IOS(), strings.ReplaceAll(c.text, "<", "")), strings.Split(c.text, "\n")
		var warnings []drivers.Warning
		for _, command := range commands {
			if strings.HasSuffix(lines[command.Line-1], "<") {
				warnings = append(warnings, drivers.Warning{Command: command, Text: c.printed})
			}
		}
		err := IOS().Audit(drivers.Configs{Running: c.before, Proposed: c.after}, [][]drivers.Command{commands}, warnings)
		rejection, refused := errors.AsType[*drivers.Rejection](err)
		if (err != nil) != (c.refused > 0) || err != nil && (!refused || rejection.Command.Line != c.refused) {
			t.Errorf("%s: got %v, want a refusal of line %d", name, err, c.refused)
		}
	}
}
