package eos_test

import (
	"strings"
	"testing"

	"goproxy/drivers/eos"
)

// masked puts each secret of a line in «».
func masked(line string) string {
	var out string
	end := 0
	for _, span := range eos.Driver().Syntax.Secrets(line) {
		out += line[end:span.Start] + "«" + line[span.Start:span.End] + "»"
		end = span.End
	}
	return out + line[end:]
}

const secretLines = `
username admin privilege 15 role network-admin secret sha512 «$6$salt$hash»
username admin secret 5 «$1$salt$hash»
username admin secret 0 «two words»
username admin  SECRET  «Clear»
username description secret «clear»
username admin secret *
username admin nopassword
username admin ssh-key ssh-ed25519 AAAAC3 admin@host
enable password sha512 «$6$salt$hash»
enable secret «clear»
no enable password
aaa root secret sha512 «$6$salt$hash»
boot secret 5 «$1$salt$hash»
aaa authentication login default group tacacs+ local
tacacs-server key 7 «0207165218»
tacacs-server key «two words»
tacacs-server host 10.0.0.1 vrf MGMT key 8a «$1c$abc==»
radius-server host 10.0.0.1 key 0 «clear»
client key 7 «0207165218»
client ipv4 10.0.0.0/8 vrf MGMT key 7 «0207165218»
probe method access-request username probe password 7 «0207165218»
search username cn=a,dc=b password 7 «0207165218»
credentials enroll token 7 «0207165218»
snmp-server community «public» ro ACL
snmp-server community «7» ro
no snmp-server community «public»
snmp-server host 10.0.0.1 vrf MGMT informs version 2c «public» udp-port 162
snmp-server host 10.0.0.1 «public»
snmp-server host 10.0.0.1 version 3 auth reader
snmp-server user a g v3 auth sha «authpass» priv aes «privpass»
snmp-server user a g v3 localized f5717f auth sha256 «8ab1» priv aes256 «9cd2»
snmp-server user a g v3 auth sha key 7 «8ab1» priv aes key 7 «9cd2»
snmp-server group g v3 priv read all
ntp authentication-key 1 md5 7 «0207165218»
ntp authentication-key 7 sha1 «clear»
ntp server 10.0.0.1 key 7 iburst
ntp trusted-key 1-2
neighbor SPINE password 7 «AQQvKeimxJu+uGQ/yYvv9w==»
neighbor 10.0.0.1 password «clear»
neighbor SPINE password shared-secret profile P algorithm aes-128-cmac-96
neighbor SPINE send-community extended
neighbor SPINE description password rotated in May
ip ospf authentication-key 7 «abc==»
ip ospf message-digest-key 1 sha512 7 «abc==»
ip ospf authentication message-digest
area 0 authentication ipsec spi 34 md5 7 «8FD6»
ospfv3 encryption ipsec spi 5 esp aes-256-cbc sha1 passphrase 7 «abc==»
isis authentication key 7 «abc==» level-2
isis authentication key-id 2 algorithm sha-512 rfc-5310 key 7 «abc==»
authentication key «clear»
isis authentication mode text level-1
isis authentication mode sha key-id 1
authentication mode shared-secret profile P algorithm md5 level-1
bfd authentication mode md5 shared-secret profile P
bfd authentication key-id 1 key 7 «abc==»
authentication index 1 password 7 «abc==»
vrrp 1 peer authentication text «clear»
vrrp 1 peer authentication text 7 «abc==»
vrrp 1 peer authentication ietf-md5 key-string 7 «abc==»
vrrp 1 authentication text key-string 7 «abc==»
key 1234a 7 «025756085F» fallback
key 07 7 «025756085F»
key 0 0 «abcd»
key 1234a «0123456789abcdef»
key field dscp dst-ip
key size limit 160
certificate eapi.crt key eapi.key
shared-key 7 «0207165218»
passphrase 7 «0207165218»
exec /usr/bin/TerminAttr -ingestgrpcurl=10.0.0.1:9910 «-ingestauth=key,magic» -taillogs
exec /usr/bin/TerminAttr -cvopt «dc1.auth=key,magic» -cvauth «key,magic»
exec /usr/bin/TerminAttr -cvauth=token,/tmp/token -cvproxy=http://user:«magic»@10.0.0.1:3128
url https://10.0.0.1:443/sdk
session shared-secret profile P
secret Secret1 7 «0207165218» receive-lifetime infinite transmit-lifetime infinite
secret 0 7 «$1c$abc==» receive-lifetime infinite transmit-lifetime infinite
secret 10 0 «clear» infinite
secret 10 «clear» receive-lifetime infinite transmit-lifetime infinite
secret hash sha512
password encryption-key common
password minimum length 12
authentication protocol keyboard-interactive password public-key
set community 65000:1 additive
match community CL
ip community-list CL permit 65000:1
description secret lab key 7 of 9
10 remark password reset hosts
`

func TestSecrets(t *testing.T) {
	unmark := strings.NewReplacer("«", "", "»", "")
	for want := range strings.SplitSeq(secretLines, "\n") {
		for _, want := range []string{want, "   " + want + " "} {
			if got := masked(unmark.Replace(want)); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
}
