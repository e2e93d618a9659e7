package rollout

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const vtep = `configure
vrf instance red
route-map NONE deny 10
ip access-list EDGE
deny tcp any any eq bgp
permit ip any any
interface Ethernet1
no switchport
ip address 10.0.0.0/31
interface Vxlan1
vxlan vrf red vni 5001
router bgp 65000
neighbor SPINE peer group
neighbor OTHER peer group
neighbor 10.0.0.1 peer group SPINE
neighbor 10.0.0.1 remote-as 65001
address-family evpn
neighbor SPINE activate
end
write memory`

func TestVerifyOnAnEVPNLeaf(t *testing.T) {
	t.Parallel()
	const bgp, showPeers = "router bgp 65000\n   ", "show ip bgp neighbors vrf all"
	for name, c := range map[string]struct {
		text, says string
		code       int
		// unknown is a command that gets the reply to another.
		unknown string
	}{
		"silent peer":     {text: "interface Ethernet1\n   ip access-group EDGE in", code: 1, says: "10.0.0.1 has been silent for .*was undone"},
		"lost family":     {text: bgp + "neighbor 10.0.0.1 peer group OTHER", code: 1, says: "lost the address family EVPN.*was undone"},
		"lost prefixes":   {text: bgp + "neighbor SPINE route-map NONE in", code: 1, says: "lost all its EVPN prefixes.*was undone"},
		"unknown reply":   {text: "vlan 10", unknown: showPeers, code: 1, says: "nothing was changed.*unknown shape"},
		"removed peer":    {text: bgp + "no neighbor 10.0.0.1"},
		"inactive family": {text: bgp + "address-family evpn\n      no neighbor SPINE activate"},
		"removed tenant":  {text: "interface Vxlan1\n   no vxlan vrf red vni 5001\nno vrf instance red"},
	} {
		t.Run(name, func(t *testing.T) {
			s := rig.NewFleet(t, 1)
			var ahead atomic.Int64
			sw, err := eos.New(eos.Options{Name: "sw1", Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
			testkit.Must(t, err)
			_, err = sw.Exec(strings.Split(vtep, "\n")...)
			testkit.Must(t, err)
			server, err := lab.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if sw.Timer() != "" && bytes.Contains(body, []byte(showPeers)) {
					ahead.Add(int64(59 * time.Second)) // so a keepalive is overdue only at the second reading
				}
				if c.unknown != "" {
					body = bytes.ReplaceAll(body, []byte(c.unknown), []byte("show hostname"))
				}
				r.Body = io.NopCloser(bytes.NewReader(body))
				sw.ServeHTTP(w, r)
			}), nil)
			testkit.Must(t, err)
			t.Cleanup(func() { server.Close() })
			s.Switches[0], s.Servers[0] = sw, server
			s.SetLogin(0, "")
			s.Write("salt/vlan.sls", fmt.Sprintf("change: {netconfig.managed: [template_source: %q]}\n", c.text))

			before := sw.Running()
			s.Expect(c.code, c.says, verified("--device", "sw1")...)
			if kept := sw.Running() != before; kept != (c.code == 0) || sw.Startup() != sw.Running() || sw.Timer() != "" {
				t.Errorf("the timer is %q, and it runs:\n%s\nand has saved:\n%s", sw.Timer(), sw.Running(), sw.Startup())
			}
		})
	}
}
