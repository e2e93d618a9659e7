package config

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// randomLine makes up a line from the grammar of one of the editor's open modes.
func randomLine(random *rand.Rand, e *Editor) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	m := e.frames[max(0, len(e.frames)-1-random.IntN(5)/4)].mode
	r := m.rules[random.IntN(len(m.rules))]
	verb := pick("", "", "", "", "", "no ", "default ")
	if random.IntN(10) == 0 {
		return verb + pick("interface et1-2", "interface vlan 5", "vlan 4-6", "vlan 5", "router bgp 1", "!! note", "ip access-list a")
	}
	var words []string
	for _, t := range append(append(Pattern{}, r.key...), r.value...) {
		switch t.kind {
		case keywordToken:
			words = append(words, pick(t.keywords...))
		case numberToken:
			words = append(words, strconv.FormatUint(t.low+random.Uint64N(2), 10))
		case addressToken:
			words = append(words, pick("192.0.2.1", "192.0.2.2"))
		case prefixToken:
			words = append(words, pick("192.0.2.0/24", "10.0.0.0/8"))
		case restToken:
			words = append(words, pick("", "a", "b 2"))
		default:
			words = append(words, pick("a", "b", "10"))
		}
	}
	return verb + strings.Join(words, " ")
}

func editAtRandom(random *rand.Rand, c *Config, lines int) {
	e, body := c.Edit(), "  one\n\n! two\nEOF\nthree"
	for range lines {
		_, _ = e.Apply(Command{Line: randomLine(random, e), Input: &body}) // Many lines are invalid, as intended.
	}
}

func TestRandomConfigs(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		before := New()
		editAtRandom(random, before, 300)
		printed := before.String()

		again := New()
		if err := again.Merge(printed); err != nil {
			t.Fatalf("seed %d: its own text is rejected: %v\n%s", seed, err, printed)
		}
		if diff := CompactDiff("a", "b", before, again); diff != "" || !before.Equal(again) {
			t.Fatalf("seed %d: its own text gives a diff:\n%s", seed, diff)
		}

		after := before.Copy()
		editAtRandom(random, after, random.IntN(60))
		if before.Copy().String() != printed {
			t.Fatalf("seed %d: editing a copy changed the original", seed)
		}
		var e editList
		e.walk(before.root, after.root, 0)
		e.flush()
		if patched, err := udiff.Apply(printed, e.edits); err != nil || patched != after.String() {
			t.Fatalf("seed %d: the edits do not lead to the new text: %v", seed, err)
		}
		unified, err := UnifiedDiff("a", "b", before, after)
		same := printed == after.String()
		if err != nil || (unified == "") != same || (CompactDiff("a", "b", before, after) == "") != same {
			t.Fatalf("seed %d: same text is %t, but the diff is %q, %v", seed, same, unified, err)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("interface et1-2\nswitchport trunk allowed vlan add 1-3\nbanner login\nx\nEOF\nno vlan 5")
	f.Add("ip prefix-list a seq 1 permit 10.0.0.0/8\nusername a secret b\nip access-list a\nno 10\nno ip name-server vrf")
	f.Fuzz(func(t *testing.T, text string) {
		c := New()
		_ = c.Merge(text) // What came before a bad line must still print.
		if _, err := UnifiedDiff("a", "b", New(), c.WithDefaults().Sanitized()); err != nil {
			t.Fatal(err)
		}
	})
}
