package language_test

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/junos/internal/language"
)

func TestSplit(t *testing.T) {
	got, err := language.Syntax{}.Split("# why\n/* kept } */\nsystem { ## gone {\n\n  login message \"a }\n\n# b\\\"\";\n}")
	want := []drivers.Command{
		{Text: "/* kept } */", Line: 2}, {Text: "system {", Line: 3},
		{Text: "login message \"a }\n\n# b\\\"\";", Line: 5, Depth: 1}, {Text: "}", Line: 8, Depth: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || language.IsSet(got) {
		t.Error(diff, err)
	}
	got, err = language.Syntax{}.Split("/* why */\nedit snmp\nset location \"a;b\"\nexit\ntop delete vlans")
	if len(got) != 4 || err != nil || !language.IsSet(got) {
		t.Error(got, err)
	}
}

func TestSplitRefuses(t *testing.T) {
	for text, line := range map[string]int{
		"system {\n services {\n}":       1,
		"system;\n}":                     2,
		"system;\nsnmp location \"a\n;":  2,
		"system;\n/* a":                  2,
		"system;\nset snmp location a":   2,
		"system;\nsnmp\x00;":             2,
		"system;\nsnmp caf\xe9;":         2,
		"\n<configuration/>":             2,
		`{"configuration": {}}`:          1,
		"set a\ncommit":                  2,
		"set a\nup 1 commit":             2,
		"set a\ntop run request x":       2,
		"set a\nrollback 1":              2,
		"edit a\nexit\nexit":             3,
		"set a; commit":                  1,
		"set a | save b":                 1,
		strings.Repeat("a {\n", 1000000): 65,
	} {
		_, err := language.Syntax{}.Split(text)
		if fault, ok := errors.AsType[*drivers.TextError](err); !ok || fault.Line != line {
			t.Errorf("%.40q gave %#v, want line %d", text, err, line)
		}
	}
}

func TestSecrets(t *testing.T) {
	for _, marked := range []string{
		`encrypted-password "«$6$a$b»"; ## SECRET-DATA`,
		`+     secret "«two \" words»";`,
		`set system tacplus-server 192.0.2.1 secret «plain» timeout 3`,
		`set protocols bgp group a authentication-key «plain»`,
		`set protocols ospf area 0 interface lo0 authentication md5 1 key «plain»`,
		`set system ntp authentication-key 1 type md5 value «plain»`,
		`pre-shared-key ascii-text "«plain»";`,
		`unknown-key "«$9$abc»";`,
		`"«-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----»"; ## SECRET-DATA`,
		`community «public» {`,
		`inactive: community «public»;`,
		`set snmp community «public» authorization read-only`,
		`[edit snmp community «public»]`,
		`set community «public»`,
		`set community «public» view all`,
		`+      "ftp://backup:«p@ss»@192.0.2.1/configs";`,
		`"scp://backup@192.0.2.1:22/configs";`,
		`community peers members 65000:1;`,
		`set policy-options policy-statement a from community peers`,
		`authentication-order [ password radius ];`,
		`set system login password minimum-length 12`,
		`description "the secret door";`,
	} {
		for _, want := range []string{marked, strconv.Quote(marked)[1 : len(strconv.Quote(marked))-1]} {
			line := strings.NewReplacer("«", "", "»", "").Replace(want)
			got, done := "", 0
			for _, span := range (language.Syntax{}).Secrets(line) {
				got, done = got+line[done:span.Start]+"«"+line[span.Start:span.End]+"»", span.End
			}
			if got += line[done:]; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
	if got := language.Sanitize("secret \"$9$a\"; ## SECRET-DATA\ncommunity a {\n"); got != "secret <removed>; ## SECRET-DATA\ncommunity <removed> {\n" {
		t.Error(got)
	}
}

const running = `groups { re0 { interfaces { fxp0 { unit 0 { family inet { address 192.0.2.10/24; } } } } } }
apply-groups [ re0 ];
system {
    login { user admin { class super-user; authentication { encrypted-password "$6$a"; ssh-rsa "key"; } } user other { uid 1; } }
    services { ssh { root-login allow; } netconf { ssh; } }
}`

func TestLockout(t *testing.T) {
	for _, c := range []struct{ old, new, address, want string }{
		{"user other", "inactive: user other", "192.0.2.10:22", ""},
		{"user admin", "inactive: user admin", "192.0.2.10:22", "the user admin"},
		{"class super-user;", "", "192.0.2.10:22", "the class of the user admin"},
		{"encrypted-password", "ssh-dsa", "192.0.2.10:22", "the password of the user admin"},
		{"ssh-rsa", "inactive: ssh-rsa", "192.0.2.10:22", ""},
		{"netconf { ssh; }", "", "192.0.2.10:22", "the NETCONF service"},
		{"ssh { root-login allow; }", "", "192.0.2.10:22", "the SSH service"},
		{"ssh { root-login allow; }", "", "192.0.2.10:830", ""},
		{"root-login allow", "no-passwords", "192.0.2.10:22", "logins by password over SSH"},
		{"root-login allow", "root-login deny-password", "192.0.2.10:22", ""},
		{"root-login allow", "port 2222", "192.0.2.10:22", "SSH on port 22"},
		{"{ ssh; }", "{ ssh { port 831; } }", "192.0.2.10:830", "NETCONF on port 830"},
		{"10/24", "10/25", "192.0.2.10:22", ""},
		{"10/24", "11/24", "192.0.2.10:22", "the address 192.0.2.10"},
		{"fxp0 {", "fxp0 { disable;", "192.0.2.10:22", "the address 192.0.2.10"},
		{"apply-groups [ re0 ];", "", "192.0.2.10:22", "the address 192.0.2.10"},
		{"fxp0", "ge-0/0/0", "127.0.0.1:22", "the address of the management port"},
	} {
		access := drivers.Access{Address: c.address, IP: netip.MustParseAddrPort(c.address).Addr(), Username: "admin"}
		configs := drivers.Configs{Running: running, Proposed: strings.Replace(running, c.old, c.new, 1)}
		if got := (language.Syntax{}).Lockout(configs, access); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestOnlyAdds(t *testing.T) {
	for line, want := range map[string]bool{
		"+   mtu 9000;": true, "+   port-mode trunk;": true, "+   export all;": true,
		"-   mtu 9000;": false, "!   inactive: ssh { ... }": false, "+   disable;": false, "+   port 2222;": false,
		"+   no-passwords;": false,
	} {
		if (language.Syntax{}).OnlyAdds("[edit]\n"+line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func TestReads(t *testing.T) {
	for command, want := range map[string]bool{
		"show version": true, `show log messages | match "a|b" | last 5`: true, "show configuration | display set": true, "file list": true,
		"": false, "request system reboot": false, "configure": false, "file delete a": false, "show version | save a": false,
		"show version | s a": false, "show version; restart routing": false, "show version\nrestart routing": false,
		`show configuration | display "set | save a"`: false, `show version \"| save a"`: false,
	} {
		if (language.Syntax{}).Reads(command) != want {
			t.Errorf("%q: want %t", command, want)
		}
	}
}

func TestFilters(t *testing.T) {
	for filters, want := range map[string]string{
		"no-more": "one\ntwo\nthree\n", "match T | count": "Count: 2 lines", "except ^t": "one", "find two": "two\nthree", "last 1 | trim 2": "ree",
	} {
		pipeline, err := language.ParsePipeline("show a | " + filters)
		if got := pipeline.Filter("one\ntwo\nthree\n"); err != nil || got != want || pipeline.Command != "show a" {
			t.Errorf("%s gave %q, %v", filters, got, err)
		}
	}
}

func FuzzSyntax(f *testing.F) {
	for _, seed := range []string{running, "set snmp community \"a\" # b\n/* c */", `show a | match "b|c" | trim 2`, `secret \"a\\\"b\"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		syntax := language.Syntax{}
		if commands, err := syntax.Split(text); err == nil {
			joined := language.Join(commands)
			if again, err := syntax.Split(joined); err != nil || language.Join(again) != joined {
				t.Errorf("%q does not split as before: %v", joined, err)
			}
		}
		done := 0
		for _, span := range syntax.Secrets(text) {
			if span.Start < done || span.End <= span.Start || span.End > len(text) {
				t.Errorf("the span %v", span)
			}
			done = span.End
		}
		if lost := syntax.Lockout(drivers.Configs{Running: text, Proposed: text}, drivers.Access{Username: "admin"}); lost != "" {
			t.Errorf("no change takes away %s", lost)
		}
		syntax.OnlyAdds(text)
		language.Sanitize(text)
		language.DeleteAll(text)
		if pipeline, err := language.ParsePipeline(text); err == nil {
			pipeline.Filter(text)
		}
	})
}
