package rollout

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab"
	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/junos"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
)

type shellSwitch interface {
	Running() string
	Exec(lines ...string) (string, error)
	ServeSSH(net.Conn, ssh.Signer)
}

func TestGuardsOnOtherPlatforms(t *testing.T) {
	const ciscoPeer = "router bgp 65000\nneighbor 10.0.0.1 remote-as 65001\nend"
	for driver, c := range map[string]struct {
		start  func() (shellSwitch, error)
		byHand string
		// The patterns own goproxy's user, a port's description, that port's address, the peer behind it, and the VLAN of an SVI.
		user, description, address, peer, vlan string
		// secret owns a community, by fewer words than its line has.
		secret          string
		port, svi, text string
	}{
		"ios": {
			start: func() (shellSwitch, error) { return ios.New(ios.Options{Name: "sw1"}) },
			byHand: "configure terminal\nsnmp-server community hunter2x ro\nvlan 10\ninterface Vlan10\nip address 10.1.0.1 255.255.255.0\nno shutdown\n" +
				"interface GigabitEthernet1/0/1\ndescription old\nno switchport\nip address 10.0.0.0 255.255.255.254\nno shutdown\n" + ciscoPeer,
			secret: "snmp-server community *", user: "username admin", description: "interface Gi1/0/1 > description", address: "interface Gi1/0/1 > ip address",
			peer: "router bgp * > neighbor *", vlan: "vlan 10", port: "GigabitEthernet1/0/1", svi: "Vlan10", text: "hostname sw1",
		},
		"nxos_ssh": {
			start: func() (shellSwitch, error) { return nxos.New(nxos.Options{Name: "sw1"}) },
			byHand: "configure terminal\nsnmp-server community hunter2x ro\nfeature bgp\nfeature interface-vlan\nvlan 10\ninterface Vlan10\nip address 10.1.0.1/24\nno shutdown\n" +
				"interface Ethernet1/1\ndescription old\nno switchport\nip address 10.0.0.0/31\nno shutdown\n" +
				"router bgp 65000\nneighbor 10.0.0.1\nremote-as 65001\naddress-family ipv4 unicast\nend",
			secret: "snmp-server community *", user: "username admin", description: "interface Eth1/1 > description", address: "interface Eth1/1 > ip address",
			peer: "router bgp * > neighbor *", vlan: "vlan 10", port: "Ethernet1/1", svi: "Vlan10", text: "hostname sw1",
		},
		"junos": {
			start: func() (shellSwitch, error) { return junos.New(junos.Options{Name: "sw1"}) },
			byHand: "configure\nset snmp community hunter2x authorization read-only\nset vlans ten vlan-id 10\nset vlans ten l3-interface irb.10\nset interfaces irb unit 10 family inet address 10.1.0.1/24\n" +
				"set interfaces ge-0/0/2 description old\nset interfaces ge-0/0/1 unit 0 family inet address 10.0.0.0/31\n" +
				"set routing-options autonomous-system 65000\nset protocols bgp group up neighbor 10.0.0.1 peer-as 65001\ncommit",
			secret: "snmp community *", user: "system login user admin", description: "interfaces ge-0/0/2", address: "interfaces ge-0/0/1 unit 0 family inet address",
			peer: "protocols bgp group *", vlan: "vlans ten", port: "ge-0/0/1.0", svi: "irb.10", text: "set system host-name sw1",
		},
	} {
		t.Run(driver, func(t *testing.T) {
			s := ownerOf(t, 1)
			sw, err := c.start()
			testkit.Must(t, err)
			_, err = sw.Exec(strings.Split(c.byHand, "\n")...)
			testkit.Must(t, err)
			shell, err := lab.ServeSSH(sw)
			testkit.Must(t, err)
			t.Cleanup(func() { shell.Close() })
			s.Write("pillar/sw1.sls", fmt.Sprintf("proxy: {driver: %s, host: 127.0.0.1, username: admin, password: admin, optional_args: {port: %d, fingerprint: '%s'}}",
				driver, shell.Port(), shell.Fingerprint()))
			file := filepath.Join(t.TempDir(), "change.plan")
			plan := func(pattern string) (page string) {
				t.Helper()
				s.states(owning("stale", c.text, "owns: ['"+pattern+"']"))
				return s.Expect(3, "loses this stale config", "plan", "-t", "*", "--save", file).Stdout
			}

			const session = "BGP session 10.0.0.1"
			for pattern, want := range map[string]string{c.description: "", c.address: "interface " + c.port + "\n    " + session, c.vlan: "interface " + c.svi} {
				if got := takenDown(plan(pattern)); got != want {
					t.Errorf("%s takes down %q, want %q", pattern, got, want)
				}
			}
			if page := plan(c.secret); strings.Contains(page, "hunter2x") {
				t.Errorf("a secret shows in:\n%s", page)
			}
			plan(c.user)
			s.Expect(1, "takes? away .*admin", "apply", "--plan", file)

			plan(c.peer)
			s.Expect(1, "it takes down what is up: "+session, "apply", "-t", "*")
			hasPeer := func() bool { return regexp.MustCompile(`neighbor 10.0.0.1`).MatchString(sw.Running()) }
			if !hasPeer() {
				t.Fatal("a refused run has removed the peer")
			}
			if s.Expect(0, "1 exempt", "apply", "--plan", file, "--verify", "--settle", "0s"); hasPeer() {
				t.Fatal("the plan has left the peer")
			}
			if s.Expect(0, "", "rollback", s.lastJob()); !hasPeer() {
				t.Error("the rollback has not brought the peer back")
			}
		})
	}
}
