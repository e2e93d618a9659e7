package cisco

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/internal/parse"
	"goproxy/netconfig/conftree"
)

func split(t *testing.T, s Syntax, text string) []drivers.Command {
	t.Helper()
	commands, err := s.Split(text)
	if err != nil {
		t.Fatal(err)
	}
	return commands
}

func TestSplitFindsTheModes(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		text, depths string
	}{
		{IOS(), "!\ninterface Gi1\n description a\n!\nhostname b\nend\n", "010"},
		{IOS(), "interface Gi1\ndescription a\nno shut\ninterface Gi2\nshutdown\nip routing\n", "011010"},
		{IOS(), "  hostname a\n    interface Gi1\n      description a\n         mtu 9000\n      ntp server b\n", "00110"},
		{IOS(), "router bgp 1\n address-family ipv4\n  network 10.0.0.0\n exit-address-family\n neighbor a remote-as 2\nexit\nexit\n", "012110"},
		{IOS(), "crypto pki certificate chain a\n certificate 01\n  3082 0229\n  \tquit\nhostname a\n", "010"},
		{IOS(), "ip ssh pubkey-chain\n username a\n  key-hash ssh-rsa AB\nusername b secret c\n", "0120"},
		{NXOS(), "router bgp 1\nneighbor a\nremote-as 2\naddress-family ipv4 unicast\nsend-community\nneighbor b\n", "012231"},
		{IOS(), "interface Gi1\n ipv6 router isis\nipv6 router ospf 1\n router-id a\n", "0101"},
		{IOS(), "interface Gi1\n spanning-tree portfast trunk\nspanning-tree portfast default\n", "010"},
		{NXOS(), "interface Eth1/1\n  ipv6 router eigrp 1\nrole feature-group name a\n  feature bgp\n", "0101"},
		{NXOS(), "vrf context a\nip route 0.0.0.0/0 b\nexit\nip route 0.0.0.0/0 c\n", "0100"},
		{IOS(), "service-template a\n vlan 9\ndot1x credentials b\n username c\nvlan 9\n", "01010"},
		{IOS(), "interface Gi1\n cts manual\n  policy static sgt 7\n description a\nip routing\n interface Gi2\n", "012100"},
		{IOS(), "router eigrp a\n address-family ipv4\n  af-interface default\n  exit-af-interface\n  topology base\n exit-address-family\n", "012221"},
		{IOS(), "router lisp\n service ipv4\n  sgt\n  exit-service-ipv4\n site a\n exit-router-lisp\nhostname a\n", "0122110"},
		{NXOS(), "monitor session 1\n  source interface Ethernet1/1 both\nssh key rsa 2048\ncopp profile strict\n", "0100"},
	} {
		var depths strings.Builder
		for _, command := range split(t, c.syntax, c.text) {
			fmt.Fprint(&depths, command.Depth)
		}
		if depths.String() != c.depths {
			t.Errorf("%q has the depths %s, want %s", c.text, &depths, c.depths)
		}
	}
}

func TestSplitCutsBanners(t *testing.T) {
	for text, body := range map[string]string{
		"banner motd ^C\n a ^ b\n\nend\n^C\n": " a ^ b\n\nend",
		"banner motd \x03\n! a\n\x03\n":       "! a",
		"ban mo #a b#\n":                      "a b",
		"banner motd ^Careful^\n":             "Careful",
		"banner motd §a\nreload§ \n":          "a\nreload",
	} {
		want := []drivers.Command{{Text: "banner motd", Body: body, HasBody: true, Line: 1}, {Text: "vlan 2", Line: strings.Count(text, "\n") + 1}}
		if diff := cmp.Diff(want, split(t, IOS(), text+"vlan 2\n")); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestSplitRefuses(t *testing.T) {
	for _, line := range []string{
		"do reload", "end", "END", "exit", "exi", "reload", "rel", "copy run start", "wr", "conf t", "vlan 2 ; reload", "run bash", "python3",
		"delete bootflash:a", "source a.py", "ssh b", "install all nxos a", "sh run", "rollback running-config file a", "checkpoint a", "pop",
		"hostname a\x1a", "hostname \xff", "banner motd", "banner motd #a", "banner motd #a#b#", "banner motd #a ; reload#", "quit", "terminal dont-ask",
		"crypto key zeroize rsa",
	} {
		_, err := NXOS().Split("hostname a\n" + line + "\nvlan 2\n")
		if fault, ok := errors.AsType[*drivers.TextError](err); !ok || fault.Line != 2 {
			t.Errorf("%q gave %v, want a fault on line 2", line, err)
		}
	}
}

func TestReads(t *testing.T) {
	for command, want := range map[string]bool{
		"show version": true, "sh run | sec bgp": true, "ping 192.0.2.1": true, "dir": true,
		"show run > a": false, "show run | redirect a": false, "show run | tee a": false, "show clock ; reload": false,
		"show run | email a": false, "show clock\nreload": false, "reload": false, "": false,
	} {
		if IOS().Reads(command) != want || NXOS().Reads(command) != want {
			t.Errorf("Reads(%q) is not %t", command, want)
		}
	}
	if command := "show run | include a | vsh"; NXOS().Reads(command) {
		t.Errorf("%q passes for a read", command)
	}
}

func TestSecrets(t *testing.T) {
	for _, marked := range []string{
		"username a privilege 15 secret 9 <x>", "username a password 5 <$5$a$b>  role network-admin", "username a password <x> role b",
		"enable secret level 7 5 <x>", " password <two words>", "snmp-server community <x> RO 10", "tacacs-server host a key 7 <\"x\"> timeout 5",
		"snmp-server host a traps version 2c <x> udp-port 1", "snmp-server user a b auth md5 <x> priv aes-128 <y> localizedkey",
		"snmp-server user a auth sha <x> priv <y>", " neighbor a password 7 <x>", "ntp authentication-key 1 md5 <x> 7", " key-string <x>",
		" ip ospf message-digest-key 1 md5 3 <x>", " standby 1 authentication <x>", "crypto isakmp key <x> address a", " path ftp://a:<x>@b/c",
		"no snmp-server community <x>", " key <12345>", "snmp-s comm <x> ro", "snmp-server community 7 <x> RO", "snmp mib community-map <x> context a",
		"ntp authentication-key 1 sha2 <x> 7", "ip msdp password <peer a 7 x>", " area-password <x>", " domain-password <x>", " password <correct horse 42>",
		"tacacs-server host a key 0 <\"x y\"> timeout 5", "snmp-server user a b v3 auth sha-2 256 <x> priv aes 256 <y>", "rmon event 1 trap <x> owner a",
		" ospfv3 authentication ipsec spi 256 sha1 <x>", " ipv6 ospf encryption ipsec spi 256 esp <3des x sha1 y>", " wpa-psk ascii 0 <x>",
		" bfd authentication keyed-sha1 key-id 1 hex-key <x>", "Failed to apply command no snmp-server community <x> RO",
		" description the password is not here", "key chain a", "no password strength-check", "ntp server a key 1", "service password-encryption",
	} {
		line := strings.NewReplacer("<", "", ">", "").Replace(marked)
		got, end := "", 0
		for _, span := range IOS().Secrets(line) {
			got, end = got+line[end:span.Start]+"<"+line[span.Start:span.End]+">", span.End
		}
		if got += line[end:]; got != marked {
			t.Errorf("got %q, want %q", got, marked)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("interface Gi1 - 2\n no shut\nexit\nbanner motd ^C\na\n^C\nend\n", false)
	f.Add("vlan 1-3\nip access-list a\n 10 remark b\n no 10\nsnmp-server host a b\n", true)
	f.Add("macro name a\nb\n@\nmacro auto execute a { b\n}\nalias configure a b\na\n certificate 01\n 0a\n quit\n", false)
	f.Add("scheduler job name a\nb ; ; c\nexit\ncli alias name a show b ; show c\n", true)
	f.Fuzz(func(t *testing.T, text string, nexus bool) {
		s := Syntax{nexus: nexus}
		commands, err := s.Split(text)
		if err != nil {
			return
		}
		depth := -1
		for _, c := range commands {
			w := conftree.Keywords(c.Text)
			if parse.HasControl(c.Text) || w.Like("end|do|reload") || c.Depth > depth+1 || nexus && strings.Contains(c.Text, ";") && w[0] != "cli" {
				t.Errorf("let through %+v", c)
			}
			depth = c.Depth
			s.Secrets(c.Text)
		}
		_, err = s.Estimate(text, drivers.Candidate{Texts: [][]drivers.Command{commands}})
		if _, refused := errors.AsType[*drivers.TextError](err); err != nil && !refused {
			t.Error(err)
		}
	})
}
