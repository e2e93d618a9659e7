package cluster

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	m.Run()
}

func TestAnyTextsMakeAKeyAndComeBack(t *testing.T) {
	valid := regexp.MustCompile(`^[-=\w]+(\.[-=\w]+)*$`)
	part := rapid.OneOf(
		rapid.StringN(1, 20, -1), rapid.StringMatching(`[.*>=%+ /2E@\[{]{1,6}`),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 8), func(raw []byte) string { return string(raw) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(part, 1, 4).Draw(t, "parts")
		if key := keyOf(parts...); !valid.MatchString(key) || !slices.Equal(partsOf(key), parts) {
			t.Fatalf("the key %q gives %q", key, partsOf(key))
		}
	})
}

func drawMembers(t *rapid.T) (live []member) {
	for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`proxy-[0-9]/1/[a-z]{4}`), 2, 5, rapid.ID).Draw(t, "names") {
		live = append(live, member{Name: name, Session: "of " + name})
	}
	return live
}

func TestDevicesSpreadEvenly(t *testing.T) {
	const each = 500
	rapid.Check(t, func(t *rapid.T) {
		live, shares := drawMembers(t), map[string]int{}
		for i := range each * len(live) {
			shares[ownerOf(fmt.Sprint("leaf", i), "", live)]++
		}
		for _, m := range live {
			if share := shares[m.Session]; share < each*4/5 || share > each*6/5 {
				t.Fatalf("the shares are %v", shares)
			}
		}
	})
}

func TestOnlyALeaversDevicesMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := drawMembers(t)
		i := rapid.IntRange(0, len(live)-1).Draw(t, "leaver")
		gone, leaving := slices.Delete(slices.Clone(live), i, i+1), slices.Clone(live)
		leaving[i].Leaving = true
		slices.Reverse(leaving)
		for n := range 200 {
			id := fmt.Sprint("leaf", n)
			before, after := ownerOf(id, "", live), ownerOf(id, "", gone)
			if moved := before != after; moved != (before == live[i].Session) || after != ownerOf(id, "", leaving) {
				t.Fatalf("%s goes from %q to %q, or to %q while that one is leaving", id, before, after, ownerOf(id, "", leaving))
			}
		}
	})
}

func TestATiedDeviceStaysAtItsSite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live, id := drawMembers(t), rapid.String().Draw(t, "device")
		live[0].Site, live[1].Site = "east", "west"
		for site, want := range map[string]string{"east": live[0].Session, "west": live[1].Session, "north": "", unknownSite: ""} {
			if got := ownerOf(id, site, live); got != want {
				t.Fatalf("at %s the owner is %q, want %q", site, got, want)
			}
		}
	})
}
