package acl

import (
	"strings"
	"testing"
)

func TestOnlyTheSpellingsOfOneEntryShareAMeaning(t *testing.T) {
	seen := map[string]string{}
	for _, spellings := range [][]string{
		{"permit tcp any any eq ssh", "permit tcp any any eq 22", "PER  TCP 0.0.0.0/0 0.0.0.0 255.255.255.255 EQ SSH", "permit 6 any any eq 22"},
		{"deny tcp any any eq ssh"}, {"permit udp any any eq 22"}, {"permit tcp any eq ssh any"}, {"permit tcp any any neq ssh"},
		{"permit tcp any any eq www https", "permit tcp any any eq 80 443"},
		{"permit udp any eq bootpc any range snmp snmptrap", "permit udp any eq 68 any range 161 162"},
		{"permit tcp any any established log", "permit tcp any any log est"}, {"permit tcp any any log"}, {"permit tcp any any log-input"},
		{"permit ip host 192.0.2.1 10.0.0.0/8", "permit ip 192.0.2.1/32 10.1.1.1 0.255.255.255", "permit ip 192.0.2.1 0.0.0.0 10.1.0.0/8"},
		{"permit ip host 192.0.2.1 host 0.0.0.255"}, {"permit ip 10.0.0.1 0.255.0.0 any", "permit ip 10.9.0.1 0.255.0.0 any"},
		{"permit 192.0.2.1", "permit host 192.0.2.1"},
		{"permit ipv6 host 2001:db8:: any", "permit ipv6 2001:DB8:0::/128 ::/0"}, {"permit ipv6 2001:db8::/32 any"},
		{"permit icmp any any echo", "permit 1 any any 8"}, {"permit icmp any any echo-reply"}, {"permit udp any any eq echo", "permit udp any any eq 7"},
		{"permit icmp any any port-unreachable", "permit icmp any any 3 3"}, {"permit ip any any dscp af41", "permit ip any any dscp 34"},
		{"permit ip addrgroup WEB any"}, {"permit ip addrgroup web any"}, {"permit tcp any any portgroup ssh"}, {"permit tcp any any portgroup 22"},
		{"permit 00:1c:73:00:00:01 any", "permit 001C.7300.0001 any"},
		{"permit 10.0.0.0/8 ge 24", "permit 10.0.0.0/8 ge 24 le 32"}, {"permit 10.0.0.0/8 eq 24", "permit 10.0.0.0/8 ge 24 le 24"},
		{"permit 10.0.0.0/8 le 24", "permit 10.0.0.0/8 ge 8 le 24"}, {"permit 10.0.0.0/8", "permit 10.0.0.0/8 eq 8"},
		{"permit 0.0.0.0/0"}, {"permit 0.0.0.0/0 le 32"}, {"permit 0.0.0.0/0 ge 8", "permit 0.0.0.0/0 ge 8 le 32"},
		{"permit 2001:db8::/32 le 48"}, {"permit 2001:db8::/32 le 128"}, {"permit 2000::/3 le 32"}, {"permit 2000::/3 le 128"},
		{"remark eq ssh", "rem  eq ssh"}, {"remark eq 22"}, {"remark EQ 22"},
	} {
		meaning := Meaning(spellings[0])
		if other, ok := seen[meaning]; ok {
			t.Errorf("%q is taken for %q", spellings[0], other)
		}
		seen[meaning] = spellings[0]
		for _, other := range spellings[1:] {
			if got := Meaning(other); got != meaning {
				t.Errorf("%q means %q, and %q means %q", spellings[0], meaning, other, got)
			}
		}
	}
}

func TestOnlyAnUnknownNameMayBeANumber(t *testing.T) {
	for pair, want := range map[string]bool{
		"permit tcp any any eq acap|permit tcp any any eq 674": true, "permit tcp any any eq acap|deny tcp any any eq 674": false,
		"permit tcp any any eq ssh|permit tcp any any eq 674": false, "permit ip any any|permit 47 any any": false,
		"permit icmp any any log|permit icmp any any 8": false, "remark a|remark 1": false,
	} {
		a, b, _ := strings.Cut(pair, "|")
		if got := MayEqual(Meaning(a), Meaning(b)); got != want {
			t.Errorf("%s: got %t", pair, got)
		}
	}
}

func FuzzMeaning(f *testing.F) {
	f.Add("permit tcp 10.0.0.0 0.0.0.255 host ::1 eq ssh 80 log")
	f.Add("deny 10.0.0.0/8 ge 9 le 32")
	f.Fuzz(func(t *testing.T, entry string) {
		if meaning := Meaning(entry); Meaning(" "+entry+" ") != meaning || MayEqual(meaning, meaning) {
			t.Errorf("%q means %q", entry, meaning)
		}
	})
}
