package ipaddr_test

import (
	"testing"

	"goproxy/internal/ipaddr"
)

// The results recorded from Salt are in the tests of the filters and of the network module.
func FuzzParseInterface(f *testing.F) {
	for _, seed := range []string{"192.0.2.77/255.255.255.192", "10.0.0.1/0.0.0.3", "fe80::1%e/126", "::ffff:1.2.3.4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		i, err := ipaddr.ParseInterface(text)
		if err != nil {
			return
		}
		if again, err := ipaddr.ParseInterface(i.String()); again != i {
			t.Errorf("%q prints as %s, which reads as %s, %v", text, i, again, err)
		}
		network, err := ipaddr.ParseNetwork(i.Network().String())
		if err != nil || !network.Contains(i.Addr) || !network.Contains(i.Broadcast()) || network.Contains(i.Broadcast().Next()) {
			t.Errorf("%q: the network %s does not end at %s: %v", text, network, i.Broadcast(), err)
		}
	})
}
