package ciscoshow

import (
	"net/netip"
	"slices"
	"strings"
)

// kinds has NAPALM's name for each kind of interface, then its other spellings. Case matters.
var kinds = [][]string{
	{"Ethernet", "Eth", "eth", "Et", "et"},
	{"FastEthernet", "FastEth", "FastE", "Fast", "Fas", "FE", "Fa", "fa"},
	{"GigabitEthernet", "GigEthernet", "GigEth", "GigE", "Gig", "GE", "Ge", "ge", "Gi", "gi"},
	{"TwoGigabitEthernet", "Two", "Tw"},
	{"TenGigabitEthernet", "TenGigEthernet", "TenGigEth", "TenGigE", "TenGig", "TeGig", "Ten", "Te", "te"},
	{"TwentyFiveGigE", "TwentyFiveGigabitEthernet", "Twe", "TF", "Tf", "tf"},
	{"FortyGigabitEthernet", "FortyGigE", "FortyGig", "FO", "Fo"},
	{"FiftyGigabitEthernet", "FiftyGigE", "FI", "Fi", "fi"},
	{"HundredGigabitEthernet", "HundredGigE", "HundredGig", "Hu"},
	{"TwoHundredGigabitEthernet", "TwoHundredGigE", "TH", "Th", "th"},
	{"FourHundredGigabitEthernet", "FourHundredGigE", "F", "f"},
	{"AppGigabitEthernet", "Ap", "ap"},
	{"Port-channel", "PortChannel", "Port-Channel", "port-channel", "Po", "po"},
	{"Management", "Mgmt", "mgmt", "Ma"},
	{"Loopback", "loopback", "Lo", "lo"},
	{"VLAN", "vlan", "Vl", "V"},
	{"Tunnel", "Tun", "Tu"},
	{"Serial", "Se", "S"},
	{"Virtual-Access", "Vi"},
	{"Virtual-Template", "Vt"},
	{"Multilink", "Mu"},
	{"Dialer", "Di"},
	{"BVI", "Bv", "Bvi"},
	{"Bdi", "Bd", "B"},
	{"ATM", "AT"},
	{"POS", "PO"},
	{"nve", "nv", "n"},
}

// FullName spells out an interface's name as NAPALM does. One that it does not know stays as it is.
func FullName(name string) string {
	kind := strings.TrimRight(name, "0123456789/.: ")
	for _, spellings := range kinds {
		if slices.Contains(spellings, kind) {
			return spellings[0] + strings.TrimSpace(name[len(kind):])
		}
	}
	return name
}

// PeerAddress writes a BGP peer's address in its shortest form, with a link-local one's port spelt out.
func PeerAddress(text string) (string, bool) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return "", false
	}
	return address.WithZone(FullName(address.Zone())).String(), true
}
