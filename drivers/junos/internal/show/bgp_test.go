package show_test

import (
	"testing"

	"goproxy/drivers/internal/gettertest"
)

const withBGP = "routing-instances { red { protocols { bgp { group edge; } } } }"

func peersFrom(t *testing.T, reply, config string) string {
	return gettertest.Peers(t.Context(), answering(map[string]string{
		"get-bgp-neighbor-information": reply, "get-configuration": "<configuration-text>" + config + "</configuration-text>",
	}))
}

func TestPeers(t *testing.T) {
	const (
		withoutBGP = "protocols { lldp; inactive: bgp { group edge; } }"
		up         = "<peer-state>Established</peer-state>"
		inMain     = "<peer-cfg-rti>master</peer-cfg-rti>"
	)
	peer := func(address, fields string) string {
		return "<bgp-information><bgp-peer><peer-address>" + address + "</peer-address>" + fields + "</bgp-peer></bgp-information>"
	}
	for _, tt := range []struct{ reply, config, want string }{
		{peer("10.0.0.1+179", up+inMain), withBGP, "global/10.0.0.1"},
		{peer("2001:db8::1+50900", up+"<peer-cfg-rti>red</peer-cfg-rti>"), withBGP, "red/2001:db8::1"},
		{peer("fe80::1+179", up+inMain+"<local-interface-name>ae0.0</local-interface-name>"), withBGP, "global/fe80::1%ae0.0"},
		{peer("fe80::1%ae0.0+179", up+inMain), withBGP, "global/fe80::1%ae0.0"},
		{peer("10.0.0.1+179", up+"<bgp-rib><name>bgp.l3vpn.0</name></bgp-rib><bgp-rib><name>red.inet.0</name></bgp-rib>"), withBGP, "global/10.0.0.1"},
		{peer("10.0.0.1+179", up+"<bgp-rib><name>red.a.inet.0</name></bgp-rib>"), withBGP, "red.a/10.0.0.1"},
		{peer("10.0.0.1", "<peer-state>Active</peer-state>"), withBGP, ""},
		{peer("10.0.0.1+179", up), withBGP, "error"},
		{peer("10.0.0.1+179", inMain), withBGP, "error"},
		{peer("spine", up+inMain), withBGP, "error"},
		{"<bgp-information/>", withBGP, ""},
		{"<output>\nBGP is not running\n</output>", withBGP, ""},
		{"<bgp-information><neighbor/></bgp-information>", withBGP, "error"},
		{"<ok/>", withBGP, "error"},
		{"<ok/>", withoutBGP, ""},
		{"syntax error", withBGP, "error"},
		{"syntax error", withoutBGP, ""},
		{"permission denied", "protocols { /* ACCESS-DENIED */ };", "error"},
	} {
		if got := peersFrom(t, tt.reply, tt.config); got != tt.want {
			t.Errorf("got %q, want %q, for %q and %q", got, tt.want, tt.reply, tt.config)
		}
	}
}

func TestBGPConfigKeepsAMembersSettingsFromItsGroup(t *testing.T) {
	config, err := answering(map[string]string{"get-configuration": `<configuration><protocols><bgp><group><name>g</name>
		<cluster>10.0.0.1</cluster><peer-as>1.10</peer-as><neighbor><name>10.0.0.2</name><export>self</export><authentication-key>$9$key</authentication-key>
		<family><inet><unicast><prefix-limit><maximum>50</maximum></prefix-limit></unicast></inet></family></neighbor></group></bgp></protocols>
		<policy-options><policy-statement><name>self</name><term><then><next-hop><self/></next-hop></then></term></policy-statement></policy-options>
		</configuration>`}).BGPConfig(t.Context())
	if err != nil || len(config) != 2 || config[1].ExportPolicy != "" || config.Secrets()[0] != "$9$key" {
		t.Fatalf("got %+v, %v", config, err)
	}
	if m := config[1].Neighbors[0]; !m.NextHopSelf || !*m.RouteReflectorClient || m.RemoteAS != 65546 || *m.PrefixLimits[0].Limit != 50 {
		t.Errorf("got %+v", m)
	}
}
