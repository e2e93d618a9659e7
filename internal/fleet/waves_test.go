package fleet

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// randomFleet returns devices whose ids sort in their order, each in up to three groups.
func randomFleet(random *rand.Rand) (devices []string, groups map[string][]group) {
	groups = map[string][]group{}
	for i := range random.IntN(40) {
		device := strconv.Itoa(100 + i)
		devices = append(devices, device)
		for range random.IntN(4) {
			groups[device] = append(groups[device], group{strconv.Itoa(random.IntN(2)), strconv.Itoa(random.IntN(8))})
		}
	}
	return devices, groups
}

func TestWavesOfRandomFleets(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		waiting, groups := randomFleet(random)
		partnersOf := func(device string) func(string) bool {
			return func(other string) bool {
				return slices.ContainsFunc(groups[other], func(g group) bool { return slices.Contains(groups[device], g) })
			}
		}
		for waves := newWaves(waiting, groups); !waves.isOver(); {
			size := 1 + random.IntN(12)
			wave := waves.next(size)
			if len(wave) == 0 || len(wave) > size || !slices.IsSorted(wave) {
				t.Fatalf("seed %d: the wave %v is not 1 to %d devices in their order", seed, wave, size)
			}
			for i, device := range wave {
				at := slices.Index(waiting, device)
				if at < 0 || slices.ContainsFunc(wave[:i], partnersOf(device)) {
					t.Fatalf("seed %d: in the wave %v, %s comes again, or with a partner", seed, wave, device)
				}
				waiting = slices.Delete(waiting, at, at+1)
			}
			for _, device := range waiting {
				ahead, _ := slices.BinarySearch(wave, device)
				if ahead < size && !slices.ContainsFunc(wave[:ahead], partnersOf(device)) {
					t.Fatalf("seed %d: the wave %v passes over %s for no reason", seed, wave, device)
				}
			}
		}
		if len(waiting) > 0 {
			t.Fatalf("seed %d: %v are in no wave", seed, waiting)
		}
	}
}
