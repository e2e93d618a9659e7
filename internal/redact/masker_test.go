package redact_test

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goproxy/drivers/eos"
	"goproxy/internal/redact"
	"goproxy/netconfig"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	m.Run()
}

func newMasker() *redact.Masker {
	return &redact.Masker{FindInLine: netconfig.SecretFinder(eos.Driver().Syntax), Key: func() []byte { return []byte("key") }}
}

func TestMask(t *testing.T) {
	tag := regexp.MustCompile(`<masked:[0-9a-f]{6}>`)
	for _, test := range []struct{ name, config, known, text, want string }{
		{
			name: "a diff", config: "router bgp 1\n-   neighbor X password 7 old\n+   neighbor X password 7 new",
			text: "router bgp 1\n-   neighbor X password 7 old\n+   neighbor X password 7 new",
			want: "router bgp 1\n-   neighbor X password 7 *\n+   neighbor X password 7 *",
		},
		{
			name: "a rejection", config: `username a secret 0 p"w`,
			text: `the device rejected "username a secret 0 p\"w": Invalid input (at token 4: 'p"w')`,
			want: `the device rejected "username a secret 0 *": Invalid input (at token 4: '*')`,
		},
		{name: "prose", config: "vlan 10", text: "the secret file is missing", want: "the secret file is missing"},
		{name: "a long secret inside a word", known: "correct-horse", text: "xcorrect-horsey", want: "x*y"},
		{name: "a short secret only as a word", known: "vlan", text: "vlan 1 vlans", want: "* 1 vlans"},
		{name: "a secret of several lines", known: "first-line\nsecond-line\n", text: "+first-line\n+second-line", want: "+*\n+*"},
		{name: "overlapping secrets", config: "enable secret 0 two words", known: "words and more", text: "enable secret 0 two words and more", want: "enable secret 0 *"},
		{
			name: "a private key", config: "+-----BEGIN PRIVATE KEY-----\n+TUlJRXZR\n+-----END PRIVATE KEY-----\n+vlan 10",
			text: "+TUlJRXZR\n+vlan 10", want: "+*\n+vlan 10",
		},
		{
			name: "a private key on one line", config: "+ \"-----BEGIN PRIVATE KEY----- TUlJRXZR -----END PRIVATE KEY-----\";\n+ mtu 9000;",
			text: "+ \"-----BEGIN PRIVATE KEY----- TUlJRXZR -----END PRIVATE KEY-----\";\n+ mtu 9000;", want: "+ *\n+ mtu 9000;",
		},
	} {
		masker := newMasker()
		masker.AddConfig(test.config)
		masker.Add(test.known)
		if got := tag.ReplaceAllString(masker.Mask(test.text), "*"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestNoSecretSurvivesMasking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Z" + rapid.StringMatching(`[!-~é]{7,20}`).Draw(t, "secret")
		line := fmt.Sprintf(rapid.SampledFrom([]string{
			"snmp-server community %s ro", "username a secret sha512 %s", "   neighbor 192.0.2.1 password 7 %s", "radius-server key %s",
		}).Draw(t, "line"), secret)
		masker := newMasker()
		masker.AddConfig(line + "\r\n")
		masked := masker.Mask(fmt.Sprintf("+%s\nrejected %q", line, strings.TrimSpace(line)))
		if quoted := fmt.Sprintf("%q", secret); strings.Contains(masked, secret) || strings.Contains(masked, quoted[1:len(quoted)-1]) {
			t.Fatalf("%q is in %q", secret, masked)
		}
		if masker.Tag(secret) == masker.Tag(secret+"x") || netconfig.Check(eos.Driver().Syntax, netconfig.Change{Text: masker.Mask(line)}) == nil {
			t.Fatalf("a changed secret should look changed, and masked text should not load: %q", masked)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for _, lines := range []int{750, 7500, 75000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			var config strings.Builder
			for n := range lines / 2 {
				fmt.Fprintf(&config, "   neighbor 10.0.%d.%d remote-as 65001\n   neighbor 10.0.%[1]d.%[2]d password 7 secret%d\n", n/250, n%250+1, n)
			}
			text := config.String()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				masker := newMasker()
				masker.AddConfig(text)
				masker.Mask(text)
			}
		})
	}
}
