package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/testkit"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/internal/passhash"
)

func load(t testing.TB, text string) *Config {
	t.Helper()
	c := New()
	if err := c.Merge(text); err != nil {
		t.Fatal(err)
	}
	return c
}

// added returns what text adds to an empty config, as canonical lines joined by ";".
func added(t *testing.T, text string) string {
	t.Helper()
	var lines []string
	for line := range strings.Lines(string(appendChanges(nil, New().root, load(t, strings.ReplaceAll(text, ";", "\n")).root, 0))) {
		if line, ok := strings.CutPrefix(line, "+"); ok {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return strings.Join(lines, ";")
}

func TestCanonicalForm(t *testing.T) {
	for _, test := range []struct{ name, typed, want string }{
		{"a setting replaces", "hostname a;hostname b", "hostname b"},
		{"a list adds", "ntp server 192.0.2.10;ntp server 192.0.2.9;ntp server 192.0.2.9 prefer", "ntp server 192.0.2.9 prefer;ntp server 192.0.2.10"},
		{"no removes one", "ntp server a;ntp server ab;no ntp server a", "ntp server ab"},
		{"no removes all", "ntp server a;ntp server vrf X b;no ntp server", ""},
		{"device order", "ntp server a;interface Ethernet10;interface Ethernet2;interface po1;hostname x", "hostname x;interface Port-Channel1;interface Ethernet2;interface Ethernet10;ntp server a"},
		{"defaults vanish", "interface Ethernet 1;no shutdown;switchport;switchport mode trunk;switchport mode access", "interface Ethernet1"},
		{"default form", "interface et1;no switchport;mtu 9000;default switchport", "interface Ethernet1;   mtu 9000"},
		{"default interface", "interface et1;mtu 9000;default interface et1", "interface Ethernet1"},
		{"printed defaults return", "spanning-tree mode none;no spanning-tree mode;ip routing;default ip routing", ""},
		{"no is kept", "interface et1;no switchport", "interface Ethernet1;   no switchport"},
		{"ranges", "interface Ethernet1/1-2,3/1;shutdown", "interface Ethernet1/1;   shutdown;interface Ethernet1/2;   shutdown;interface Ethernet3/1;   shutdown"},
		{"the word range", "interface range Ethernet1 - 2, Po3;mtu 9000", "interface Port-Channel3;   mtu 9000;interface Ethernet1;   mtu 9000;interface Ethernet2;   mtu 9000"},
		{"ranges with two whole ends", "interface Et49/1-50/1,3/1-3/2", "interface Ethernet3/1;interface Ethernet3/2;interface Ethernet49/1;interface Ethernet50/1"},
		{"a short route-map", "route-map A;route-map B deny;route-map C 5;route-map D;no route-map D", "route-map A permit 10;route-map B deny 10;route-map C permit 5"},
		{"folded VLANs", "vlan 3001-3003,100;vlan 1;vlan 3002;name x;vlan 101;vlan 7;no vlan 7", "vlan 100-101,3001,3003;vlan 3002;   name x"},
		{"allowed VLANs", "interface et1;switchport trunk allowed vlan 1;switchport trunk allowed vlan 5,6;switchport trunk allowed vlan add 7-9;switchport trunk allowed vlan remove 8", "interface Ethernet1;   switchport trunk allowed vlan 5-7,9"},
		{"a parent takes the line", "interface et1;   ip route 192.0.2.0/24 192.0.2.1;   vrf instance A", "vrf instance A;interface Ethernet1;ip route 192.0.2.0/24 192.0.2.1"},
		{"the submode takes it first", "router bgp 1;!;vlan 10", "router bgp 1;   vlan 10"},
		{"exit", "router bgp 1;exit;vlan 10", "vlan 10;router bgp 1"},
		{"neighbours", "router bgp 1;neighbor 10.0.0.1 remote-as 2;neighbor G peer group;neighbor 10.0.0.1 peer group G;neighbor 10.0.0.1 remote-as 3;neighbor 10.0.0.2 remote-as 2;no neighbor 10.0.0.2", "router bgp 1;   neighbor G peer group;   neighbor 10.0.0.1 peer group G;   neighbor 10.0.0.1 remote-as 3"},
		{"ACL numbers", "ip access-list A;permit ip any any;15 remark x;deny ip any any;no 10", "ip access-list A;   15 remark x;   25 deny ip any any"},
		{"ACL entry by text", "ip access-list A;permit ip any any;no permit ip any any", "ip access-list A"},
		{"prefix lists", "ip prefix-list P seq 5 permit 10.0.0.0/8;ip prefix-list P deny 0.0.0.0/0 le 32;no ip prefix-list P seq 5", "ip prefix-list P;   seq 15 deny 0.0.0.0/0 le 32"},
		{"name servers", "ip name-server 192.0.2.1 192.0.2.2;no ip name-server 192.0.2.1", "ip name-server vrf default 192.0.2.2"},
		{"accounts keep attributes", "username a privilege 15 nopassword;username a ssh-key k;username a secret sha512 h", "username a privilege 15 secret sha512 h;username a ssh-key k"},
		{"free text", "interface et1;  description  a  é ", "interface Ethernet1;   description a  é"},
		{"banner", "banner motd;  ! x;;end;  EOF", "banner motd;  ! x;;end;EOF"},
		{"comments", "vlan 5;!! a;!! b;vlan 6;comment;c;EOF", "vlan 5;   !! a;   !! b;vlan 6;   !! c"},
		{"empty service", "management ssh", ""},
		{"BOM and CRLF", "\ufeffbanner login\r;a\r;EOF\r;", "banner login;a;EOF"},
	} {
		if got := added(t, test.typed); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestRejectedLines(t *testing.T) {
	for typed, want := range map[string]string{
		"hostnam a":                       "line 1: Invalid input (at token 0: 'hostnam')",
		"hostname":                        "line 1: Incomplete command",
		"vlan 4090 name X":                "line 1: Invalid input (at token 2: 'name')",
		"vlan 4095":                       "line 1: Invalid input (at token 1: '4095')",
		"int et1":                         "line 1: Invalid input (at token 0: 'int')",
		"interface Foo1":                  "line 1: Invalid input (at token 1: 'Foo1')",
		"interface et1-99999":             "line 1: Invalid input (at token 1: 'et1-99999')",
		"interface range":                 "line 1: Invalid input (at token 1: 'range')",
		"interface et1/1-2/2":             "line 1: Invalid input (at token 1: 'et1/1-2/2')",
		"route-map A allow 10":            "line 1: Invalid input (at token 3: '10')",
		"lldp timer 1 2":                  "line 1: Invalid input (at token 3: '2')",
		"interface et1;mtu big":           "line 2: Invalid input (at token 1: 'big')",
		"interface et1;ip address 10/8":   "line 2: Invalid input (at token 2: '10/8')",
		"interface et1;hostname a;mtu 99": "line 3: Invalid input (at token 0: 'mtu')",
		"no interface Ethernet1":          "line 1: Removal of physical interfaces is not permitted",
		"router bgp 1;router bgp 2":       "line 2: router bgp 1 is already running",
		"banner login;never ended":        "line 1: this command needs input, ended by EOF",
		"banner login;a;EOF;no ip":        "line 4: Incomplete command",
		"ip access-list A;10 permit ip any any;10 deny ip any any": "line 3: Error: Duplicate sequence number",
	} {
		if strings.Contains(want, "Invalid input") || strings.Contains(want, "Incomplete") {
			want += "; the simulator does not know this command"
		}
		if err := New().Merge(strings.ReplaceAll(typed, ";", "\n")); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", typed, err, want)
		}
	}
}

// The file is in the device's order, so a line that is lost or lands in the wrong section shows.
func TestOrdinaryConfigIsKeptAsItIs(t *testing.T) {
	text, err := os.ReadFile("testdata/ordinary.cfg")
	testkit.Must(t, err)
	want := strings.Split(strings.TrimSpace(string(text)), "\n")
	got := slices.DeleteFunc(strings.Split(added(t, string(text)), ";"), func(line string) bool { return strings.TrimSpace(line) == "!" })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestGrammarIsWhole(t *testing.T) {
	seen := map[*mode]bool{}
	var visit func(*mode)
	visit = func(m *mode) {
		if m == nil || seen[m] {
			return
		}
		seen[m] = true
		if len(m.rules) == 0 {
			t.Errorf("mode %s has no rules", m.name)
		}
		for _, r := range m.rules {
			visit(r.enters)
		}
	}
	visit(globalMode())
}

func TestCleartextGetsAFreshSalt(t *testing.T) {
	secret := func() string {
		return load(t, "username a secret 0 hunter2").Top().Value("username a secret sha512 ")
	}
	first, second := secret(), secret()
	if first == second || !passhash.Matches(first, "hunter2") || passhash.Matches(first, "hunter3") {
		t.Errorf("hashes %q and %q", first, second)
	}
}

func TestSanitizedHidesSecrets(t *testing.T) {
	c := load(t, `username a secret sha512 SECRET
enable password sha512 SECRET
snmp-server community SECRET ro
tacacs-server host 192.0.2.1 key 7 SECRET
ntp authentication-key 1 md5 7 SECRET
router bgp 1
neighbor G password 7 SECRET`)
	if got := c.Sanitized().String(); strings.Contains(got, "SECRET") || strings.Count(got, "<removed>") != 6 {
		t.Errorf("sanitized:\n%s", got)
	}
	if strings.Count(c.String(), "SECRET") != 6 {
		t.Errorf("the view changed the config:\n%s", c)
	}
}

func TestPublicConfigsLoadAndReload(t *testing.T) {
	for _, name := range []string{
		"configs/campus-fabric-LEAF2A.cfg", "configs/features-base.cfg", "configs/features-event-handlers.cfg",
		"configs/features-management-api-http.cfg", "configs/features-router-general.cfg",
		"configs/single-dc-l3ls-dc1-leaf1a.cfg", "configs/single-dc-l3ls-dc1-spine1.cfg",
		"diffs/eos/initial.conf", "diffs/eos/merge_good.conf", "diffs/eos/new_good.conf",
	} {
		printed := load(t, testkit.Recording(t, name)).String()
		if diff := cmp.Diff(printed, load(t, printed).String()); diff != "" {
			t.Errorf("%s changes when it is loaded again:\n%s", name, diff)
		}
	}
	for _, name := range []string{"diffs/eos/merge_typo.conf", "diffs/eos/new_typo.conf"} {
		if New().Merge(testkit.Recording(t, name)) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestChangedLinesMatchARealSwitch(t *testing.T) {
	changed := func(diff string) map[string]int {
		lines := map[string]int{}
		for line := range strings.Lines(diff) {
			if strings.ContainsAny(line[:1], "+-") && line != "--- a\n" && line != "+++ b\n" {
				lines[strings.TrimSpace(line)]++
			}
		}
		return lines
	}
	got, err := UnifiedDiff("a", "b", load(t, testkit.Recording(t, "diffs/eos/initial.conf")), load(t, testkit.Recording(t, "diffs/eos/new_good.conf")))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(changed(testkit.Recording(t, "diffs/eos/new_good.diff")), changed(got)); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkLoadAndDiff(b *testing.B) {
	for _, lines := range []int{750, 7500, 75000} {
		text := func(host int) string {
			var text strings.Builder
			for i := range lines / 3 {
				fmt.Fprintf(&text, "ip route 10.%d.%d.0/24 192.0.2.%d\n", i/256, i%256, host+i%2*3)
				fmt.Fprintf(&text, "ip access-list A%d\npermit ip host 192.0.2.%d any\n", i/100, host)
			}
			return text.String()
		}
		before, after := load(b, text(1)), text(4)
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				if _, err := UnifiedDiff("a", "b", before, load(b, after)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
