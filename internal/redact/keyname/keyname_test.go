package keyname_test

import (
	"strings"
	"testing"

	"goproxy/internal/redact/keyname"
)

// Each case is a path, a space and a value.
func TestWhatIsSecret(t *testing.T) {
	secret := []string{
		"password x", "influx:passwd x", "enablepwd x", "DB_PASS x", "snmpCommunity x", "SNMPCommunity x", "auth-key x", "authkey x", "apiKey x",
		"tacacs_key2 x", "key_string x", "PSKs x", "AWS_SECRET_ACCESS_KEY x", "password_type7 0822455D0A16", "password_hash x", "users:bob:hash $6$x",
		"passwords:alice x", "credentials:value x", "ntp:keys:1 x", "ospf:md5 x", "macsec:cak x", "password 1234", "key 123456", "passphrase two words",
		"snmp:communities:name x", "community_name x", "community public", "snmp:community 1234", "snmp_ro x", "snmp:users:noc:priv x",
		"snmp_public_community x", "bgp:neighbors:password x", "secrets:tacacs_server Hunter2Hunter2", "secret_id 6a174c20-f6de-a53c-74d2-6018fcceff64",
		"snmp:community_list x", "snmp_community_list x", "policies:snmp:community x", "peers:password x", "policy_key 123456", "community ab1:2cd",
		"tacacs_key 1234", "ospf:auth Hunter2Hunter2", "ssh_key -----BEGIN OPENSSH PRIVATE KEY-----",
	}
	harmless := []string{
		"passive x", "bypass x", "compass x", "keyword x", "monkey x", "hashtag x", "secretary x", "key_id 1", "key 7", "lacp_key 1234567",
		"hash_algorithm sha512", "hash sha512", "password true", "key_chain OSPF-KEYS", "key_file /etc/ssl/Switch01", "password_min_length 12",
		"community 65000:10", "community 3900010", "communities:customer 65000:10 65000:20 additive", "community no-export", "send_community extended",
		"bgp:communities:name CUSTOMER-ROUTES", "route_maps:match:community CUSTOMERS", "ssh_key ssh-ed25519 AAAAC3NzaC1lZDI1 bob", "public_key abc",
		"snmp:community:mode ro", "snmp:communities:noc:acl MGMT-HOSTS", "snmp:communities:public rw", "credentials:username netops-admin",
		"password sdb://env/PW", "source_hash 0123456789abcdef0123", "hash src-dst-ip", "aaa:auth group tacacs+ local", "keys:name first", "password ",
		"ip_community_lists:name CL-CUSTOMERS", "community-list CL-PEERS", "policies:RM-IN:community CL-TRANSIT", "neighbors:community CUSTOMER",
		"export_community CUSTOMER", "communities:any _6500[0-9]:.*_", "password_policy STRICT-POLICY", "pw_class:encapsulation mpls",
		"snmp:contact noc@example.net", "secrets:host 192.0.2.1",
	}
	for want, cases := range map[bool][]string{true: secret, false: harmless} {
		for _, c := range cases {
			if path, value, _ := strings.Cut(c, " "); keyname.Parse(path).IsSecret(value) != want {
				t.Errorf("%s: %q is secret: got %v", path, value, !want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("snmp:SNMPCommunity2s:é", "65000:10")
	f.Fuzz(func(t *testing.T, path, value string) {
		if p := keyname.Parse(path); p.IsSecret(value) && !p.MayHoldSecret() {
			t.Errorf("%q has a secret, but may hold none", path)
		}
	})
}
