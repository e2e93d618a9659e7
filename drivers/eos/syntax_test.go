package eos_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goproxy/drivers"
	"goproxy/drivers/eos"
)

func split(text string) ([]drivers.Command, error) { return eos.Driver().Syntax.Split(text) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, text string, line int, reason string) {
	t.Helper()
	commands, err := split(text)
	refusal, ok := errors.AsType[*drivers.TextError](err)
	if !ok || refusal.Line != line || !strings.Contains(refusal.Reason, reason) || commands != nil {
		t.Errorf("Split(%q) = %v, %#v; want a refusal of line %d with %q", text, commands, err, line, reason)
	}
}

func TestSplitRefusesExecCommands(t *testing.T) {
	for _, line := range []string{
		"commit", "comm", "COMMIT", "commit timer 00:05:00", "abort", "ab", "rollback clean-config", "roll clean",
		"configure", "conf t", "configure session other", "configure replace flash:x", "write", "wr", "write\tmemory",
		"copy run start", "cop r s", "reload now", "rel", "bash ls", "ba ls", "do write", "clear ip bgp *", "cle counters",
		"delete flash:x", "del flash:x", "end now", "en", "erase startup-config", "era start", "quit", "qui", "logout",
		"rename flash:a flash:b", "ren flash:a flash:b", "show version", "sh run", "run write ; reload", "python-shell",
		"zerotouch cancel", "agent Rib terminate", "clock set 10:00:00", "format flash:", "traceroute sw2", "tcpdump",
		"install source flash:x", "no extension x.swix", "\u00a0commit",
	} {
		wantRefusal(t, line, 1, "is not configuration")
		wantRefusal(t, "interface Ethernet1\n   description up\n   "+line+"\nvlan 10\n", 3, "is not configuration")
		wantRefusal(t, "banner motd\nhello\nEOF\n"+line, 4, "is not configuration")
	}
}

func TestSplitRefuses(t *testing.T) {
	for _, tt := range []struct {
		text   string
		line   int
		reason string
	}{
		{"vlan 10\nend\nvlan 20", 2, `"end" before the last line`},
		{"vlan 10\n   END\n!\n\nwrite", 2, `"end" before the last line`},
		{"exit", 1, "at the top level"},
		{"ex", 1, "at the top level"},
		{"hostname a\nexit", 2, "at the top level"},
		{"vlan 10\nexit\nexi", 3, "at the top level"},
		{"interface Ethernet1\nhostname a\nexit", 3, "at the top level"},
		{"interface Ethernet1\n   mtu 9000\nlldp run\nexit", 4, "at the top level"},
		{"interface Ethernet1\ninterface Ethernet2\nexit\nexit", 4, "at the top level"},
		{"router bgp 1\nvrf A\nvrf B\nexit\nexit\nexit", 6, "at the top level"},
		{"vlan 10\nbanner login\nhello\n", 2, "not closed"},
		{"protocol https certificate\ncert\nEOF\nkey\n", 1, "not closed"},
		{"description a\rcommit", 1, "control character"},
		{"description a\x1acommit", 1, "control character"},
		{"description a\u2028commit", 1, "control character"},
		{"vlan 10\n   name caf\xe9", 2, "UTF-8"},
		{"banner motd\nhello\ncaf\xe9\nEOF", 3, "UTF-8"},
		{"vlan 10\n   !! a\n   !! caf\xe9", 3, "UTF-8"},
	} {
		wantRefusal(t, tt.text, tt.line, tt.reason)
	}
}

func TestSplitPassesRealConfig(t *testing.T) {
	for _, text := range []string{
		"interface Ethernet1\n   description commit, write and reload at the end\n   shut\n   exit",
		"interface Ethernet1\ndescription backend\nexit\nint Ethernet2\nexit",
		"router bgp 1\naddress-family ipv4\nexit\nvrf A\naddress-family ipv4\nexit\nexit\nexit",
		"router bgp 1\n   vrf A\n      rd 1:1\n      exit\n   exit",
		"management api http-commands\nvrf MGMT\nno shutdown\nexit\nexit",
		"future-mode x\n   setting 1\nexit",
		"ip access-list A\n10 remark clear this\ndeny ip any any\nexit",
		"alias wr write memory\nschedule backup interval 60 max-log-files 1 command copy run start",
		"event-handler a\n   action bash reload\n   delay 0",
		"trace Rib setting Rib/*\nlogging host 10.0.0.1\nclock timezone UTC\nterminal length 0\ndot1x system-auth-control",
		"mlag configuration\ndomain-id a\nreload-delay mlag 300\nexit",
		"traffic-policies\n   traffic-policy a\n      match b ipv4\n         actions\n            log\n            count\n            drop",
		"ip nat synchronization\n   tcp mss ceiling ipv4 1400\n   default shutdown",
	} {
		commands, err := split(text + "\nend\n! done\n")
		var want []drivers.Command
		for i, line := range strings.Split(text, "\n") {
			want = append(want, drivers.Command{Text: strings.TrimSpace(line), Line: i + 1})
		}
		if diff := cmp.Diff(want, commands, anyDepth()); err != nil || diff != "" {
			t.Errorf("Split(%q): %v\n%s", text, err, diff)
		}
	}
}

func TestSplitKeepsBodiesVerbatim(t *testing.T) {
	const body = "  commit\n\n! not a comment\n!! nor this\nend\n\texit  \nEOF is near\nbanner motd\n\x1b[1mcafé"
	for _, opener := range []string{"banner login", "banner motd", "ban mo", "comment", "code", "code unit A", "action bash"} {
		commands, err := split("vlan 1\n  " + opener + "\n" + body + "\n   EOF \n" + opener + "\nEOF\nvlan 2\n")
		want := []drivers.Command{
			{Text: "vlan 1", Line: 1}, {Text: opener, Body: body, HasBody: true, Line: 2},
			{Text: opener, HasBody: true, Line: 13}, {Text: "vlan 2", Line: 15},
		}
		if diff := cmp.Diff(want, commands, anyDepth()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", opener, err, diff)
		}
	}
	for text, want := range map[string]drivers.Command{
		"protocol https certificate\ncert\n  EOF\nkey\nEOF": {Text: "protocol https certificate", Body: "cert\nEOF\nkey"},
		"!! first\n   !! EOF\n   !! commit\n! dropped":      {Text: "comment", Body: "first\ncommit"},
	} {
		want.HasBody, want.Line = true, 1
		commands, err := split(text)
		if diff := cmp.Diff([]drivers.Command{want}, commands, anyDepth()); err != nil || diff != "" {
			t.Errorf("Split(%q): %v\n%s", text, err, diff)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("interface Ethernet1\n   !! note\n   description x\n   exit\nbanner motd\ncommit\nEOF\nend\n")
	f.Add("protocol https certificate\na\nEOF\nb\nEOF\nrouter bgp 1\nvrf A\nexit\nwr")
	f.Add("snmp-server host a version 2c b\nkey 1 7 c\nsecret a 0 b receive-lifetime infinite")
	syntax := eos.Driver().Syntax
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		for _, line := range lines {
			masked(line) // panics unless the spans are in order and in range
		}
		commands, err := syntax.Split(text)
		if refusal, ok := errors.AsType[*drivers.TextError](err); err != nil && (!ok || refusal.Line < 1 || refusal.Line > len(lines)) {
			t.Fatalf("the refusal %#v names no line", err)
		}
		for _, command := range commands {
			if source := strings.TrimSpace(lines[command.Line-1]); source != command.Text && !strings.HasPrefix(source, "!!") {
				t.Errorf("line %d is %q, not %q", command.Line, source, command.Text)
			}
			for _, escape := range []string{"commit", "abort", "end", "configure", "write", "reload", "bash"} {
				if strings.HasPrefix(escape, strings.ToLower(strings.Fields(command.Text)[0])) {
					t.Errorf("%q got through", command.Text)
				}
			}
			closed := strings.Contains("\n"+command.Body+"\n", "\nEOF\n") && !strings.Contains(strings.ToLower(command.Text), "certificate")
			if closed || strings.Contains(command.Text, "\r") || !utf8.ValidString(command.Text+command.Body) {
				t.Errorf("%#v would not arrive as it is", command)
			}
		}
	})
}

func TestReads(t *testing.T) {
	for command, want := range map[string]bool{
		"show version": true, "  SH ip bgp": true, "dir flash:": true, "ping 10.0.0.1": true, "show run | sec bgp | inc neighbor": true,
		"show interfaces | json": true, "show log | grep -i link | no-more": true, "show interfaces counters | nz": true,

		"": false, "|": false, "write": false, "s": false, "configure": false, "bash ls": false, "clear counters": false, "showx": false,
		"show run > flash:x": false, "show run >> flash:x": false, "show run | redirect flash:x": false, "show run | tee flash:x": false,
		"show run | append flash:x": false, "show run | sh": false, "show run | ex": false, "show run | inc a | xargs rm": false,
		"show version ; reload": false, "show version\nreload": false, "show run | grep $(reboot)": false, "show run | grep `reboot`": false,
		"show run |": false, "show run | grep a && reboot": false,
	} {
		if got := eos.Driver().Syntax.Reads(command); got != want {
			t.Errorf("Reads(%q) = %v", command, got)
		}
	}
}

// anyDepth leaves the depth of commands to the tests of the estimate.
func anyDepth() cmp.Option { return cmpopts.IgnoreFields(drivers.Command{}, "Depth") }
