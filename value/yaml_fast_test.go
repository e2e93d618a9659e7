package value

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// describeNode prints all that the reader looks at.
func describeNode(n *yaml.Node) string {
	text := fmt.Sprintf("(%d:%d kind %d style %d %q &%s merge=%v", n.Line, n.Column, n.Kind, n.Style, n.Value, n.Anchor, n.Tag == "!!merge")
	for _, child := range n.Content {
		text += " " + describeNode(child)
	}
	return text + ")"
}

// checkFast reports whether the fast parser takes text, which the library must then read alike.
func checkFast(t interface{ Fatalf(string, ...any) }, text string) bool {
	got := parseFast(text)
	if got == nil {
		return false
	}
	want, failure := decodeOne(text)
	if want == nil {
		t.Fatalf("%q is taken by the fast parser, but the library says %v", text, failure)
	} else if describeNode(got) != describeNode(want) {
		t.Fatalf("%q\n got %s\nwant %s", text, describeNode(got), describeNode(want))
	}
	return true
}

const simpleSample = `# ports
ports:
  - name: Ethernet1  # uplink
    'description': "to: spine#1"
    vlans:
    - 10
    - - a b
      - ''

    mtu:
acl:
    permit ip any any
peer: 2001:db8::1
servers: [192.0.2.1, 'b', {name: c d, ports: []}]
`

func TestTheFastParserAgreesWithTheLibrary(t *testing.T) {
	if !checkFast(t, simpleSample) {
		t.Error("the sample is left to the library")
	}
	for length := maxFastKey - 5; length < maxFastKey+30; length++ {
		checkFast(t, strings.Repeat("k", length)+": v")
		checkFast(t, "{"+strings.Repeat("k", length)+": v}")
	}
	indents := rapid.SampledFrom([]string{"", "", "", " ", "  ", "  ", "    "})
	starts := rapid.SampledFrom([]string{"a:", "b: ", "c: ", "'d': ", "- ", "- ", "- e: ", "- f:", "- - ", "", "-", "g :", "<<: "})
	ends := rapid.OneOf(rapid.SampledFrom([]string{"", "", "x", "1", "y z ", `"q"`, " # c", "x # c"}),
		rapid.StringMatching(`[\[{]( ?(a|'b'|c: d|e:|\[f\]|\{g: h\}|[ #:?-]),?){0,3}[\]}]`), rapid.StringMatching(`[a-b :#'"\\,\[{&*!|?.-]{0,4}`))
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			text := ""
			for range rapid.IntRange(1, 6).Draw(t, "lines") {
				text += indents.Draw(t, "indent") + starts.Draw(t, "start") + ends.Draw(t, "end")
				checkFast(t, text)
				text += "\n"
				checkFast(t, text)
			}
		}
	})
}

func FuzzFastParser(f *testing.F) {
	f.Add(simpleSample)
	f.Add("a:\n  # c\n\n# d\nb: #e\n- f:\n  #g\n")
	f.Fuzz(func(t *testing.T, text string) { checkFast(t, text) })
}

func BenchmarkReadYAML(b *testing.B) {
	simple := "ports:\n" + strings.Repeat("  - name: Ethernet1\n    description: rack1-server1\n    vlan: 100\n", 48)
	for name, text := range map[string]string{"simple": simple, "other": simple + "banner: |\n  text\n"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := ReadYAML(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
