package program

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Jobs make much garbage and keep little, so a small heap may triple between two collections.
// One that holds a large result grows by garbageRoom, or by leastGrowth if that is more.
const (
	garbageRoom             = 20 << 20
	leastGrowth, mostGrowth = 40, 200 // percent
)

// growthOf returns by how many percent a heap with so many live bytes may grow.
func growthOf(live uint64) int {
	return int(min(max(100*garbageRoom/max(live, 1), leastGrowth), mostGrowth))
}

// paceCollector sets the heap's growth now, and again after each collection.
func paceCollector(current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	growth := growthOf(live[0].Value.Uint64())
	if growth != current { // setting it stops the world
		debug.SetGCPercent(growth)
	}
	runtime.AddCleanup(new(*byte), paceCollector, growth)
}
