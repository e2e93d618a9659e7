package health_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/modules/rollout/health"
	"goproxy/netconfig"
	"goproxy/value"
)

const leaf = `management api gnmi
   transport grpc default
vlan 4094
interface Ethernet1
   no switchport
   ip address 10.0.0.0/31
interface Ethernet2
   channel-group 5 mode active
interface Ethernet3
   channel-group 9 mode active
interface Port-Channel5
   mlag 5
interface Port-Channel9
interface Vlan4094
   ip address 10.255.0.0/31
mlag configuration
   domain-id pair
   local-interface Vlan4094
   peer-address 10.255.0.1
   peer-link Port-Channel9
router bgp 65000
   neighbor 10.0.0.1 remote-as 65001
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func boot(t *testing.T, config string) *simulated.Switch {
	t.Helper()
	sw, err := simulated.New(simulated.Options{Name: "sw1"})
	must(t, err)
	configure(t, sw, config)
	return sw
}

func configure(t *testing.T, sw *simulated.Switch, text string) {
	t.Helper()
	_, err := sw.Exec(strings.Split("configure\n"+strings.TrimSpace(text+"\n")+"\nend", "\n")...)
	must(t, err)
}

// connect also returns a way to take the switch off the network.
func connect(t *testing.T, sw *simulated.Switch, transport string) (drivers.Conn, func() error) {
	t.Helper()
	var server interface {
		Port() int
		Close() error
	}
	options := value.NewDict("transport", transport)
	var err error
	switch transport {
	case "ssh":
		shell, err := lab.ServeSSH(sw)
		must(t, err)
		options.Set("fingerprint", shell.Fingerprint())
		server = shell
	case "gnmi":
		options.Set("plaintext", true)
		server, err = lab.ServeGNMI(sw, nil)
	default:
		server, err = lab.Serve(sw, nil)
	}
	must(t, err)
	t.Cleanup(func() { server.Close() })
	options.Set("port", server.Port())
	conn, err := eos.Driver().New(drivers.Login{Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute, Options: options})
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn, server.Close
}

func begin(t *testing.T, conn drivers.Conn) *netconfig.Handle {
	return netconfig.New(conn, eos.Driver().Syntax, netconfig.Options{StateDir: t.TempDir()}).Begin("", func(string) {})
}

// verify makes a change between a baseline and its check.
func verify(t *testing.T, transport, config, text string) map[string]health.Finding {
	t.Helper()
	sw, twin := boot(t, config), boot(t, config)
	configure(t, twin, text)
	conn, _ := connect(t, sw, transport)
	device := begin(t, conn)
	baseline, err := health.Take(t.Context(), device, eos.Driver().Syntax, health.Change{Configs: drivers.Configs{Running: sw.Running(), Proposed: twin.Running()}})
	must(t, err)
	configure(t, sw, text)
	findings := map[string]health.Finding{}
	for _, finding := range baseline.Check(t.Context(), device) {
		findings[finding.Check] = finding
	}
	return findings
}

func TestOnlyAccidentsFail(t *testing.T) {
	const exempt = "1 exempt, as shut or removed on purpose"
	for _, tt := range []struct {
		transport, text, check, want string
		failed                       bool
	}{
		{"http", "vlan 10", "bgp", "1 BGP session is still up", false},
		{"ssh", "vlan 10", "mlag", "2 MLAG links are still up", false},
		{"gnmi", "vlan 10", "mlag", "2 MLAG links are still up", false},
		{"http", "interface Ethernet1\nshutdown", "bgp", exempt, false},
		{"http", "no router bgp 65000", "bgp", exempt, false},
		{"http", "interface Ethernet2\nshutdown", "mlag", "1 MLAG link is still up; " + exempt, false},
		{"http", "mlag configuration\nshutdown", "mlag", "2 exempt, as shut or removed on purpose", false},
		{"http", "no lldp run", "bgp", "1 BGP session is still up", false},
		{"http", "router bgp 65000\nneighbor 10.0.0.1 remote-as 65002", "bgp", "10.0.0.1 was up, and is down", true},
		{"ssh", "interface Ethernet1\nip address 10.0.1.0/31", "bgp", "10.0.0.1 was up, and is down", true},
		{
			"http", "router bgp 65000\nno neighbor 10.0.0.1\nneighbor 10.0.0.9 remote-as 65001",
			"bgp", "10.0.0.9 takes the place of a removed neighbour, and is down; " + exempt, true,
		},
		{
			"http", "mlag configuration\npeer-link Port-Channel8",
			"mlag", "MLAG 5 on Port-Channel5 was up, and is down; the MLAG peering was up, and is down (the peer link is not up)", true,
		},
	} {
		t.Run(tt.text, func(t *testing.T) {
			findings := verify(t, tt.transport, leaf, tt.text)
			if diff := cmp.Diff(health.Finding{Check: tt.check, Text: tt.want, Failed: tt.failed}, findings[tt.check]); diff != "" {
				t.Error(diff)
			}
			for check, finding := range findings {
				if check != tt.check && finding.Failed {
					t.Errorf("%+v", finding)
				}
			}
		})
	}
}

func TestWhatIsNotConfiguredWasNotUp(t *testing.T) {
	findings := verify(t, "http", "no lldp run", "vlan 10")
	for _, check := range []string{"bgp", "mlag", "lldp"} {
		if want := (health.Finding{Check: check, Text: "none was up"}); !cmp.Equal(findings[check], want) {
			t.Errorf("got %+v, want %+v", findings[check], want)
		}
	}
}

func TestLossesAreBoundedAndAMissingConfigExemptsNothing(t *testing.T) {
	sw := boot(t, leaf)
	conn, _ := connect(t, sw, "http")
	device := begin(t, conn)
	baseline, err := health.Take(t.Context(), device, eos.Driver().Syntax, health.Change{Configs: drivers.Configs{Running: sw.Running()}})
	must(t, err)
	configure(t, sw, "interface Ethernet1,10-21\nshutdown")
	want := "Ethernet1 was up, and is down; "
	for n := 10; n < 19; n++ {
		want += fmt.Sprintf("Ethernet%d was up, and is down; ", n)
	}
	findings := baseline.Check(t.Context(), device)
	if diff := cmp.Diff(health.Finding{Check: "links", Text: want + "and 3 more", Failed: true}, findings[3]); diff != "" {
		t.Error(diff)
	}
	if lldp := findings[2]; !lldp.Failed || !strings.HasSuffix(lldp.Text, " on Ethernet1 was up, and is down") {
		t.Errorf("got %+v", lldp)
	}
}

func TestASilentDeviceFails(t *testing.T) {
	conn, unplug := connect(t, boot(t, leaf), "http")
	device := begin(t, conn)
	baseline, err := health.Take(t.Context(), device, eos.Driver().Syntax, health.Change{})
	must(t, err)
	must(t, unplug())
	for _, finding := range baseline.Check(t.Context(), device) {
		if !finding.Failed || !strings.HasPrefix(finding.Text, "cannot read the ") {
			t.Errorf("got %+v", finding)
		}
	}
	if _, err := health.Take(t.Context(), device, eos.Driver().Syntax, health.Change{}); err == nil {
		t.Error("took a baseline")
	}
}

func TestAMissingGetterIsNamed(t *testing.T) {
	conn, _ := connect(t, boot(t, leaf), "http")
	device := begin(t, struct{ drivers.Conn }{conn})
	baseline, err := health.Take(t.Context(), device, nil, health.Change{})
	must(t, err)
	findings := baseline.Check(t.Context(), device)
	if len(findings) != 4 {
		t.Fatalf("got %+v", findings)
	}
	for _, finding := range findings {
		if finding.Failed || !strings.HasPrefix(finding.Text, "not checked: ") {
			t.Errorf("got %+v", finding)
		}
	}
}
