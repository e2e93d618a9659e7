package cisco

import "testing"

func TestStable(t *testing.T) {
	const ios = "hostname a\nbanner motd ^C\nCurrent configuration : mine\n^C\ninterface Vlan1\nend\n"
	const nexus = "version 9.3(5)\ninterface mgmt0\n"
	for _, c := range []struct {
		syntax        Syntax
		printed, want string
	}{
		{IOS(), "Building configuration...\n\nCurrent configuration : 9 bytes\n!\n! Last configuration change at 1 by a\n!\nntp clock-period 1\n" + ios, ios},
		{IOS(), "hostname a\ninterface Vlan1\n", ""},
		{IOS(), "Building configuration...\n!\nend\n", ""},
		{NXOS(), "\n!Command: show running-config\n!No configuration change since last restart\n!Time: 1\n\n" + nexus + "\n", nexus},
		{NXOS(), nexus + " --More-- ", ""},
		{NXOS(), "!Command: show running-config\nversion 9.3(5)\n", ""},
	} {
		if got, err := c.syntax.Stable(c.printed); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q: got %q, %v", c.printed, got, err)
		}
	}
}
