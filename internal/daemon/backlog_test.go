package daemon

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"goproxy/internal/queue"
)

// Whatever is down, and whichever job goes on next, each device gets its jobs in order and none is stuck.
func TestEachDeviceGetsItsJobsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			b       backlog
			pending []*entry
		)
		someDevices := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID)
		devices, isRollOut, last := map[*entry][]string{}, map[*entry]bool{}, map[string]int64{}
		for id := range rapid.Int64Range(1, 6).Draw(t, "jobs") {
			queued := storedJob{Devices: someDevices.Draw(t, "devices")}
			e := b.enter(queue.Ref{ID: id + 1}, queued)
			pending, devices[e], isRollOut[e] = append(pending, e), queued.Devices, rapid.Bool().Draw(t, "roll-out")
		}
		for round := 0; len(pending) > 0; round++ {
			if round > 10 {
				t.Fatalf("%d jobs are stuck", len(pending))
			}
			var down []string
			if round < 3 {
				down = someDevices.Draw(t, "down")
			}
			for _, e := range rapid.Permutation(pending).Draw(t, "order") {
				first, ok := b.turn(e, devices[e], isRollOut[e])
				for _, id := range slices.DeleteFunc(first, func(id string) bool { return slices.Contains(down, id) }) {
					if last[id] >= e.ref.ID {
						t.Fatalf("%s got the job %d after %d", id, e.ref.ID, last[id])
					}
					last[id] = e.ref.ID
					b.ended(e, id)
				}
				if ok {
					b.retry(e)
				}
			}
			pending = slices.DeleteFunc(pending, func(e *entry) bool { return len(e.pending) == 0 })
		}
	})
}
