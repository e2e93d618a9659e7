package python_test

import (
	"fmt"
	"testing"

	"goproxy/internal/python"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func BenchmarkStart(b *testing.B) {
	given := settings(b)
	for b.Loop() {
		pool, err := python.Start(b.Context(), given, codeOf("def f(): pass"))
		testkit.Must(b, err)
		pool.Close()
	}
}

// BenchmarkFork forks a worker, calls it once and ends it.
func BenchmarkFork(b *testing.B) {
	j := begin(b, start(b))
	for b.Loop() {
		j.must("echo", 1)
		j.End()
	}
}

// BenchmarkCall has a worker that has read a key of pillar with some ports.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{0, 100, 4000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			j, ports := begin(b, start(b)), &value.Dict{}
			for i := range size {
				ports.Set(fmt.Sprint("Ethernet", i), value.NewDict("description", "a server", "vlan", i, "shutdown", false))
			}
			j.pillar.Set("ports", ports)
			j.must("run", "__pillar__['ports']")
			for b.Loop() {
				j.must("echo", 1)
			}
		})
	}
}

func BenchmarkCallBack(b *testing.B) {
	const times = 1000
	j := begin(b, start(b))
	for b.Loop() {
		j.must("call_back", times)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*times), "ns/op")
}
