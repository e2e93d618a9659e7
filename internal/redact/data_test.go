package redact_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/redact"
	"goproxy/value"
)

func starred(text string) string {
	return regexp.MustCompile(`<masked(:[0-9a-f]{6})?>`).ReplaceAllString(text, "*")
}

func parse(t testing.TB, text string) any {
	t.Helper()
	data, err := value.ParseYAML(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDataIsMaskedByItsKeys(t *testing.T) {
	for _, test := range []struct{ data, text, want string }{
		{"influx: {password: Hunter2Hunter2}", "--password=Hunter2Hunter2x", "--password=*x"},
		{"token: 12345678", "id 12345678", "id *"},
		{"keys: [{id: 10, value: FirstKey123}, [SecondKey456]]", "10 FirstKey123 SecondKey456", "10 * *"},
		{"password: hunter2", "hunter2 hunter22", "* hunter22"},
		{"snmp: {community: {Hush2024: {mode: ro, acl: SNMP-HOSTS-V4}}}", "Hush2024 ro SNMP-HOSTS-V4", "* ro SNMP-HOSTS-V4"},
		{"password: admin\ncommunity: public\nkey: 7\nsecret: monitoring", "admin public 7 monitoring", "admin public 7 monitoring"},
		{"proxy: {username: netadmin2024, password: netadmin2024}", "username netadmin2024", "username netadmin2024"},
		{"key: Ethernet10\nhash: 192.0.2.10\ntags: [{key: cost-centre-12, value: a}]", "Ethernet10 192.0.2.10 cost-centre-12", "Ethernet10 192.0.2.10 cost-centre-12"},
		{"communities: [{name: CUSTOMER-10, members: ['65000:10']}, {name: Hush2024, acl: '2001:db8::/32'}]", "CUSTOMER-10 Hush2024", "CUSTOMER-10 *"},
		{"password: 'x{{Hunter2}}y'", "'Hunter2' is undefined", "'*' is undefined"},
	} {
		masker := newMasker()
		masker.AddData(parse(t, test.data))
		if got := starred(masker.Mask(test.text)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.data, got, test.want)
		}
	}
}

func TestDataThatHoldsItselfIsSearchedToAnEnd(t *testing.T) {
	list := value.NewList("Hunter2Hunter2")
	list.Append(list)
	list.Append(list)
	masker := newMasker()
	masker.AddData(value.NewDict("passwords", list))
	if got := starred(masker.Mask("Hunter2Hunter2")); got != "*" {
		t.Errorf("got %q", got)
	}
}

func TestTheSecretThatADiffReplacesIsMasked(t *testing.T) {
	const diff = "daemon a\n-   exec agent -p OldWord1 -t OldWord2 -v\n+   exec agent -p NewSecret1 -t NewSecret2 -v\n-   exec other -p 5"
	masker := newMasker()
	masker.AddData(parse(t, "{password: NewSecret1, token: NewSecret2}"))
	masker.AddConfig(diff)
	if got, want := starred(masker.Mask(diff)), "daemon a\n-   exec agent -p * -t * -v\n+   exec agent -p * -t * -v\n-   exec other -p 5"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMessageQuotesNoSecretOfItsFile(t *testing.T) {
	const advice = " (if the braces are part of the secret, put it between {% raw %} and {% endraw %})"
	for _, test := range []struct {
		source        string
		line          int
		message, want string
	}{
		{"tacacs_key: 'x{{hunter}}y'", 1, "'hunter' is undefined", "'*' is undefined" + advice},
		{"\ufeffpasswords:\r\n{% if a %}\r\n  bob:\r\n  - a{%Hush b", 4, "unknown tag 'Hush'", "unknown tag '*'" + advice},
		{"user: {name: bob, password: '{{.Hush}}'}", 1, `at <.Hush>: no entry for key "Hush"`, `at *: no entry for key "*"` + advice},
		{"{% set password = Hush1 %}", 1, "Hush1 is undefined", "* is undefined"},
		{"a: \"{{ 'x\"\npassword: 'Hush1'", 1, "unexpected 'Hush1'", "unexpected '*'"},
		{"snmp:\n  communities:\n    hush: {}\n    hush: {}", 4, "the key 'hush' is repeated", "the key '*' is repeated"},
		{"password: {{ site.word }}\nname: {{ site.nam }}", 2, "'site' has no attribute 'nam'", "'site' has no attribute 'nam'"},
		{"passwords:\n  a: b\nname: {{ nam }}", 3, "'nam' is undefined", "'nam' is undefined"},
		{"password: {{ salt['vault.read']('a') }}", 1, "'vault.read' is not available", "'vault.read' is not available"},
		{"{% set password = salt.vault.read('a', 'Hush' 1) %}", 1, "'vault.read' found 'Hush'", "'vault.read' found '*'"},
		{"password: admin\nrole: {{ roles.admin }}", 2, "no attribute 'admin'", "no attribute 'admin'"},
		{"community: 65000:10", 1, "65000:10 is a number", "65000:10 is a number"},
		{"tacacs_key: {{ secrets.tacacs|b64 }}", 1, "'secrets' has no attribute 'tacacs' for 'b64'", "'secrets' has no attribute 'tacacs' for 'b64'"},
		{"- {password: Hush1, asn: {{ site.asn }} }", 1, "'site' is undefined", "'site' is undefined"},
		{"password: {{ word|default('hush' Hush1) }}", 1, "'hush' before 'Hush1'", "'*' before '*'"},
		{"password: a{{b", 1, "expected '}}'", "expected '}}'"},
	} {
		if got := starred(redact.HideSource(test.source, test.line, test.message)); got != test.want {
			t.Errorf("%q: got %q, want %q", test.source, got, test.want)
		}
	}
}

func FuzzHideSource(f *testing.F) {
	f.Add("a:\n  - b: '{{ c }}'\n{% if d %}", "'c' is <undefined>")
	f.Fuzz(func(t *testing.T, source, message string) {
		if got := redact.HideSource("password: Hush1\n"+source, 1, "'Hush1' "+message); strings.HasPrefix(got, "'Hush1'") {
			t.Errorf("got %q", got)
		}
	})
}

func TestOnlyTheKeysOfInlinePillarAreKept(t *testing.T) {
	got := redact.WithoutPillar(parse(t, `[ntp, "pillar={a: b}", {test: true, pillar: {a: {b: c}, "d:e": null}}, {kwargs: {pillar: text}}]`))
	if want := `['ntp', 'pillar=*', {'test': True, 'pillar': {'a': '*', 'd': '*'}}, {'kwargs': {'pillar': '*'}}]`; starred(value.Repr(got)) != want {
		t.Errorf("got %s", value.Repr(got))
	}
}

// BenchmarkAddData takes a pillar in which each port has a secret, and masks a config that has them all.
func BenchmarkAddData(b *testing.B) {
	for _, ports := range []int{300, 3000, 27000} {
		b.Run(fmt.Sprint(ports), func(b *testing.B) {
			var text strings.Builder
			for n := range ports {
				fmt.Fprintf(&text, "Ethernet%d:\n  description: server %[1]d\n  mode: trunk\n  allowed_vlans: [10, 20, 30]\n  native_vlan: 10\n  mtu: 9214\n  auth_key: Secret%[1]dx\n", n)
			}
			pillar := parse(b, text.String())
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				masker := newMasker()
				masker.AddData(pillar)
				masker.Mask(text.String())
			}
		})
	}
}
