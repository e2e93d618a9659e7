package cisco

import (
	"testing"

	"goproxy/internal/testkit"
	"goproxy/netconfig/owned"
)

func TestWhatADevicePrintsByItselfIsNeverStale(t *testing.T) {
	for name, patterns := range map[string][]string{
		"nxos_ssh": {"version", "vdc", "rmon", "copp", "snmp-server user", "username * passphrase", "vlan 1", "interface Vlan1", "line"},
		"ios":      {"version", "license", "redundancy", "control-plane", "spanning-tree", "line", "interface * > negotiation", "interface * > no ip address"},
	} {
		s := Syntax{nexus: name != "ios"}
		top := s.Tree(testkit.Recording(t, "getters/"+name+"/get_config/normal/show_running_config.txt")).Top
		for _, pattern := range patterns {
			for _, f := range scopeOf(t, pattern).Compare(s, top, nil).Findings {
				t.Errorf("%s: %q would be removed", name, f.Removed())
			}
		}
	}
}

func scopeOf(t *testing.T, text string) owned.Scope {
	pattern, err := owned.Parse(text)
	testkit.Must(t, err)
	return owned.Scope{Owns: []owned.Pattern{pattern}}
}

func TestAnSNMPUserGoesWithItsLoginOnNXOS(t *testing.T) {
	const (
		ann = "username ann password 5 a role network-admin\nsnmp-server user ann network-admin auth md5 0x1 localizedkey\n"
		bob = "username bob password 5 b role network-admin\nusername bob passphrase  lifetime 99999 warntime 14 gracetime 3\n" +
			"snmp-server user bob network-admin auth md5 0x2 localizedkey\n"
	)
	s := NXOS()
	var edits []owned.Edit
	for _, f := range scopeOf(t, "username *").Compare(s, s.Tree(ann+bob).Top, s.Tree(ann).Top).Findings {
		edits = append(edits, f.Edit())
	}
	if got := owned.Apply(s, ann+bob, edits); got != ann {
		t.Errorf("left:\n%s", got)
	}
}
