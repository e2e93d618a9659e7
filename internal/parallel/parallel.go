// Package parallel applies a function to many items at once, and has the waits that a context can end.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// CPUs returns how many items are best worked on at once when the work waits for nothing.
func CPUs() int { return runtime.GOMAXPROCS(0) }

// Map returns what work gives for each item, in their order, having done so many at once.
func Map[In, Out any](items []In, atOnce int, work func(In) Out) []Out {
	results := make([]Out, len(items))
	var (
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	for range min(atOnce, len(items)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(items)); i = taken.Add(1) - 1 {
				results[i] = work(items[i])
			}
		})
	}
	workers.Wait()
	return results
}

// Each is [Map] for work that gives nothing.
func Each[In any](items []In, atOnce int, work func(In)) {
	Map(items, atOnce, func(item In) struct{} { work(item); return struct{}{} })
}
