package eos_test

import (
	"net/netip"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
)

func TestLockoutOverSSH(t *testing.T) {
	const (
		shut     = "management ssh\n   shutdown\n"
		key      = "username admin ssh-key ssh-ed25519 AAAA\n"
		password = "secret sha512 $6$a$b"
	)
	for name, tt := range map[string]struct {
		old, new string
		byKey    bool
		want     string
	}{
		"eAPI goes":              {old: "management api http-commands\n   no shutdown\n", new: "management api http-commands\n"},
		"shut":                   {new: shut, want: "SSH"},
		"kept in our VRF":        {new: shut + "   vrf MGMT\n      no shutdown\n"},
		"kept in another VRF":    {new: shut + "   vrf INBAND\n      no shutdown\n", want: "SSH in the VRF MGMT"},
		"shut in our VRF":        {new: "management ssh\n   vrf MGMT\n      shutdown\n", want: "SSH in the VRF MGMT"},
		"another port":           {new: "management ssh\n   server-port 2222\n", want: "SSH on port 22"},
		"the route goes":         {old: "ip route vrf MGMT 0.0.0.0/0 10.0.0.1\n", want: "every route of the management VRF MGMT"},
		"our key goes":           {old: key, byKey: true, want: "the user admin"},
		"an unused key goes":     {old: key},
		"our password goes":      {old: password, new: "secret *", want: "the user admin"},
		"an unused password too": {old: password, new: "secret *", byKey: true},
	} {
		configs := drivers.Configs{Running: guarded, Proposed: strings.Replace(guarded, tt.old, tt.new, 1)}
		access := drivers.Access{IP: netip.MustParseAddr("10.0.0.5"), Transport: "ssh", Username: "admin", ByKey: tt.byKey}
		if got := eos.Driver().Syntax.Lockout(configs, access); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}
