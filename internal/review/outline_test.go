package review

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/junos"
	"goproxy/internal/redact"
)

func TestDiff(t *testing.T) {
	onEOS, onJunos := eos.Driver().Syntax, junos.Driver().Syntax
	for _, c := range []struct {
		syntax              drivers.Syntax
		before, after, want string
	}{
		{onEOS, "vlan 10\n name a\n", "! VLANs\n\nvlan 10\n    name a \n!\n", ""},
		{onEOS, "router bgp 1\n vrf a\n  rd 1:1\n", "router bgp 1\n vrf a\n  rd 1:2\n", " router bgp 1\n    vrf a\n-      rd 1:1\n+      rd 1:2"},
		{onEOS, "interface Et1\nshutdown\ninterface Et2\n", "interface Et1\ninterface Et2\nshutdown\n", " interface Et1\n-   shutdown\n interface Et2\n+   shutdown"},
		{onEOS, "banner motd\na\nEOF\n", "banner motd\na\n\nb\nEOF\n", " banner motd\n+   | \n+   | b"},
		{onJunos, "system {\n  host-name a;\n}\n", "system {\n  host-name b;\n}\n", " system {\n-   host-name a;\n+   host-name b;"},
		{nil, "a\n b\n", "a\n b\nc\n d\n", "+c\n+   d"},
	} {
		if got := diff(commandsOf(c.before, c.syntax), commandsOf(c.after, c.syntax)); got != c.want {
			t.Errorf("%q to %q:\n%s\nwant\n%s", c.before, c.after, got, c.want)
		}
	}
}

func TestOnlyEqualTextsHaveNoDiff(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (lines []string) {
		for depth, n := -1, random.IntN(5); n > 0; n-- {
			depth = random.IntN(depth + 2)
			lines = append(lines, strings.Repeat(" ", depth)+string(rune('a'+random.IntN(2))))
		}
		return lines
	}
	for range 5000 {
		if before, after := text(), text(); (diff(before, after) == "") != slices.Equal(before, after) {
			t.Fatalf("%q to %q gives %q", before, after, diff(before, after))
		}
	}
}

func TestAValueThatHasBecomeASecretIsNoChange(t *testing.T) {
	masker := &redact.Masker{Key: func() []byte { return []byte("key") }}
	plain, masked := []string{"   description Zq8vLk2m"}, []string{"   description " + masker.Tag("Zq8vLk2m")}
	if maskAlike(plain, masked, masker); !slices.Equal(plain, masked) {
		t.Errorf("got %q", plain)
	}
}
