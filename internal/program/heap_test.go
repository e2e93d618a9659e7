package program

import "testing"

func TestALargeHeapGrowsLess(t *testing.T) {
	for live, want := range map[uint64]int{0: 200, 8 << 20: 200, garbageRoom: 100, 1 << 30: 40} {
		if got := growthOf(live); got != want {
			t.Errorf("%d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
