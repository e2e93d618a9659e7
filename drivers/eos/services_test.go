package eos

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
)

const servicesConfig = `username ops role viewer secret sha512 $6$a$b
username ops sshkey ssh-rsa AAAA ops
snmp-server location "rack 4"
snmp-server community reader view small ro ipv6 V6 V4
banner motd
ntp server 192.0.2.99
username visitor nopassword
EOF
ntp server vrf MGMT 2001:0db8:0000::0001 prefer
`

func TestServicesReadsOnlyConfig(t *testing.T) {
	t.Parallel()
	want := drivers.Services{
		NTPServers: []string{"2001:db8::1"},
		SNMP:       drivers.SNMP{Location: "rack 4", Communities: []drivers.Community{{Name: "reader", Mode: "ro", ACL: "V4"}}},
		Users:      []drivers.User{{Name: "ops", Level: new(1), Role: "viewer", Password: "$6$a$b", SSHKeys: []string{"ssh-rsa AAAA ops"}}},
	}
	if diff := cmp.Diff(want, syntax{}.Services(servicesConfig)); diff != "" {
		t.Error(diff)
	}
}

// FuzzServiceText requires that a value is refused, or else adds no line, and no word to a name.
func FuzzServiceText(f *testing.F) {
	for _, seed := range []string{"a", "a b", "a\nb", "a\rb", "a\u00a0b", "a\u2028b", "|", "", "$6$a$b", "username ", servicesConfig} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, v string) {
		syntax{}.Services(v)
		for _, c := range []struct {
			set   drivers.Services
			words int // 0 for free text
		}{
			{drivers.Services{NTPServers: []string{v}}, 3},
			{drivers.Services{SNMP: drivers.SNMP{Communities: []drivers.Community{{Name: v, Mode: "ro"}}}}, 4},
			{drivers.Services{Users: []drivers.User{{Name: v}}}, 3},
			{drivers.Services{Users: []drivers.User{{Name: "ops", Password: "x" + v}}}, 5},
			{drivers.Services{SNMP: drivers.SNMP{Contact: "x" + v}}, 0},
		} {
			text, err := syntax{}.ServiceText("", drivers.ServiceEdit{Set: c.set})
			if err == nil && (strings.Count(text, "\n") != 1 || strings.Contains(text, "\r") || c.words > 0 && len(strings.Fields(text)) != c.words) {
				t.Errorf("%q gives %q", v, text)
			}
		}
	})
}
