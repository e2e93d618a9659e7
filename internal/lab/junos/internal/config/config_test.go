package config

import (
	"strings"
	"testing"

	"goproxy/internal/testkit"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/internal/passhash"
)

func loaded(t *testing.T, n *Node, text string) *Node {
	t.Helper()
	if problems := n.LoadText(text, true); problems != nil {
		t.Fatal(problems)
	}
	return n
}

func TestRecordedDiffs(t *testing.T) {
	read := func(name string) string {
		return testkit.Recording(t, "diffs/junos/"+name)
	}
	initial := loaded(t, New(), read("initial.conf"))
	for name, got := range map[string]string{
		"new_good.diff":   Compare(initial, loaded(t, New(), read("new_good.conf"))),
		"merge_good.diff": Compare(loaded(t, initial.Clone(), read("merge_good.conf")), initial),
	} {
		if diff := cmp.Diff(strings.TrimSpace(read(name)), strings.TrimSpace(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if diff := cmp.Diff(strings.Fields(read("initial.conf")), strings.Fields(initial.Text())); diff != "" {
		t.Errorf("printed (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]*Problem{{Message: syntaxError + Unknown, Line: 6, Element: "unt"}}, initial.LoadText(read("merge_typo.conf"), true)); diff != "" {
		t.Error(diff)
	}
}

const sample = `system { ntp { server 192.0.2.1 prefer; } authentication-order [ radius password ]; }
firewall filter f { term a then accept; term b then discard; }`

func TestChanges(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"system ntp server 192.0.2.1;", ""},
		{"system { replace: ntp { server 192.0.2.2; } }", "[edit system ntp]\n-    server 192.0.2.1 prefer;\n+    server 192.0.2.2;\n"},
		{"system { inactive: ntp; }", "[edit system]\n!  inactive: ntp { ... }\n"},
		{"delete: firewall;", "[edit]\n-  firewall {\n-      filter f {\n-          term a {\n-              then accept;\n-          }\n" +
			"-          term b {\n-              then discard;\n-          }\n-      }\n-  }\n"},
		{"replace: firewall { filter f { term b then discard; term a then accept; } }", "[edit firewall filter f]\n!    term b { ... }\n"},
		{"set firewall filter f term a then reject", "[edit firewall filter f term a]\n-    then accept;\n+    then reject;\n"},
		{"edit system\ndelete authentication-order radius", "[edit system]\n-  authentication-order [ radius password ];\n+  authentication-order password;\n"},
	} {
		before := loaded(t, New(), sample)
		after := before.Clone()
		if strings.Contains(c.text, ";") {
			loaded(t, after, c.text)
		} else if problems := after.LoadSet(c.text); problems != nil {
			t.Fatal(problems)
		}
		if diff := cmp.Diff(c.want, Compare(before, after)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.text, diff)
		}
	}
}

func TestARefusedLoadKeepsItsGoodLines(t *testing.T) {
	n := New()
	got := n.LoadSet("set vlans a vlan-id 5000\nset vlans b vlan-id 2\ndelete snmp\nset system hostname x\n")
	want := []*Problem{
		{Message: "Value 5000 is not within range (1..4094)", Line: 1, Element: "5000"},
		{Message: "statement not found", Warning: true, Line: 3, Element: "snmp"},
		{Message: syntaxError + Unknown, Line: 4, Element: "hostname"},
	}
	if diff := cmp.Diff(want, got); diff != "" || n.Set() != "set vlans b vlan-id 2\n" {
		t.Error(diff, n.Set())
	}
}

func TestSecretsAreNotStoredInClear(t *testing.T) {
	n := loaded(t, New(), `system { root-authentication plain-text-password-value hunter2; radius-server 192.0.2.1 secret hunter2; }`)
	stored := n.Find("system", "root-authentication", "encrypted-password").Value()
	if text := n.Text(); strings.Contains(text, "hunter2") || !strings.Contains(text, `secret "$9$`) || !passhash.Matches(stored, "hunter2") || passhash.Matches(stored, "other") {
		t.Error(text)
	}
}

// FuzzLoad requires that whatever was loaded reads back the same from its printed form.
func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("set interfaces ge-0/0/1 description \"a \\\" b\"\ndeactivate interfaces ge-0/0/1\n")
	f.Fuzz(func(t *testing.T, text string) {
		n, again := New(), New()
		n.LoadText(text, true)
		n.LoadSet(text)
		if problems := again.LoadText(n.Text(), false); problems != nil || !n.Equal(again) {
			t.Errorf("%v:\n%s", problems, n.Text())
		}
	})
}
