package conftree_test

import (
	"slices"
	"strings"
	"testing"

	"goproxy/netconfig/conftree"
)

// plain is a syntax in which a line's first word is its key, and the order of servers matters.
type plain struct{}

func (plain) Indentation() string                        { return " " }
func (plain) Cut(printed, after string) (_, _, _ string) { return printed, "", after }
func (plain) Join(line, _ string) string                 { return line }
func (plain) Reopens(string) bool                        { return false }
func (plain) IsFiller(line string) bool                  { return line == "" }
func (plain) Normalize(line string) []string             { return []string{line} }
func (plain) Key(_ *conftree.Section, line string) string {
	return strings.TrimRight(line, "0123456789")
}
func (plain) Depth(command conftree.Command, _ int) int { return command.Depth }
func (plain) Sequence(line *conftree.Section) string {
	return map[bool]string{true: "servers"}[strings.HasPrefix(line.Line, "server")]
}
func (plain) Apply(s *conftree.Section, c conftree.Command) *conftree.Section {
	return s.Put(c.Text, "")
}

func TestDiffShowsEachChangeUnderItsSections(t *testing.T) {
	const before = "a\n b\n  mtu 1\n  same\n c\n  gone\nserver x\nserver y\n"
	for after, want := range map[string]string{
		"server x\nserver y\na\n c\n  gone\n b\n  same\n  mtu 1\n": "",
		"a\n b\n  mtu 2\n  same\n c\nserver x\nserver y\n":         "a\n b\n-  mtu 1\n+  mtu 2\n c\n-  gone",
		"a\n b\n  mtu 1\n  same\n c\n  gone\nserver y\nserver x\n": "-server x\n-server y\n+server y\n+server x",
	} {
		if got := conftree.Diff(conftree.Parse(before, plain{}), conftree.Parse(after, plain{})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDiffFindsALineWhoseRivalHasGone(t *testing.T) {
	before, after := conftree.Parse("vni 1\n a\nvni 2\n b\nvni 3\n", plain{}), conftree.Parse("vni 2\n b\n c\nvni 3\n", plain{})
	if got, want := conftree.Diff(before, after), "-vni 1\n- a\nvni 2\n+ c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUnmatchedNegationIsInDoubtUnlessItsSubjectWouldBePrinted(t *testing.T) {
	for line, want := range map[string]string{
		"shutdown": "", "ip name-server 192.0.2.3": "", "widget 2": "",
		"ip name-server 192.0.2.2": "a\n? no ip name-server 192.0.2.2", "widget 1": "a\n? no widget 1", "gadget": "a\n? no gadget",
	} {
		config := conftree.Parse("a\n ip name-server 192.0.2.1 192.0.2.2\n widget blue 1\n", plain{})
		if config.Top.Child("a").Unmatched("no", line, "widget #"); config.Doubts() != want {
			t.Errorf("no %s: got %q, want %q", line, config.Doubts(), want)
		}
	}
}

func TestANegationInAnotherSpellingIsInDoubt(t *testing.T) {
	const running = "a\n ntp server 2001:DB8::1\n ipv6 route 2001:DB8:1::/48 2001:DB8::2\n ip route 10.0.0.0/8 192.0.2.1\n router bgp 65536\n router ospf 1\n" +
		" redistribute static\n set community 1:1\n address-family ipv4\n  network 10.1.0.0\n address-family ipv4 vrf B\n  network 10.2.0.0\n"
	for line, want := range map[string]bool{
		"ntp server 2001:0db8:0::1": true, "ntp server ipv6 2001:db8::1": true, "ntp server 2001:db8::2": false,
		"ipv6 route 2001:0db8:1::/48 2001:db8::2": true, "ipv6 route 2001:db8:1::1/48 2001:db8::2": true, "ipv6 route 2001:db8:1::/64 2001:db8::2": false,
		"ip route 10.0.0.0 255.0.0.0": true, "ip route 10.0.0.0 255.255.0.0": false, "ip route 10.0.0.0/8 192.0.2.2": false,
		"router bgp 1.0": true, "router osp 1": true, "router ospf 2": false,
		"redistribute stat": true, "redistribute connected": false, "set comm": true, "set metric": false,
		"network 10.1.0.0": true, "network 10.2.0.0": false,
	} {
		config := conftree.Parse(running, plain{})
		if config.Top.Child("a").Unmatched("no", line, "ip|ipv6 route * *"); (config.Doubts() != "") != want {
			t.Errorf("no %s: in doubt should be %v", line, want)
		}
	}
}

func TestFindingLines(t *testing.T) {
	top := conftree.Parse("port a\n mtu 1\n mtu 2\n", plain{}).Top
	port := top.Child("port a")
	if !port.Prints("mtu 2") || port.Has("mtu 2") || port.Value("mtu ") != "1" || len(top.Walk()) != 3 || len(port.Child("mtu 2").Path()) != 2 {
		t.Error("a line beside its rival is not found as documented")
	}
	if missing := top.Child("port b"); missing.Prints("mtu 1") || missing.Value("") != "" {
		t.Error("a missing section is not empty")
	}
}

func TestPatterns(t *testing.T) {
	w := conftree.Keywords("No  DESC 10 x")
	for pattern, want := range map[string]int{"no desc/ription #": 3, "no|default * * x $": 4, "no desc $": 0, "no description": 0, "* * * #": 0} {
		if got := w.Match(pattern); got != want {
			t.Errorf("%q covers %d words", pattern, got)
		}
	}
	if numbers, ok := conftree.ParseRange("7,1-3,2"); !ok || !slices.Equal(numbers, []int{1, 2, 3, 7}) {
		t.Error(numbers)
	}
	if _, ok := conftree.ParseRange("1-2000000000"); ok {
		t.Error("a huge range is spelled out")
	}
}

// FuzzParse requires that a config which is printed and read again has not changed.
func FuzzParse(f *testing.F) {
	f.Add("a\n  b 1\n b 2\n b 2\nserver x\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: 'x'}[r == '\n' || r >= ' ' && r <= '~'] }, text)
		config := conftree.Parse(text, plain{})
		if diff := conftree.Diff(config, conftree.Parse(config.String(), plain{})); diff != "" {
			t.Error(diff)
		}
	})
}
