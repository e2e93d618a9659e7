//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"goproxy/internal/testbed"
)

const (
	// maxGrowth bounds a unit's cost at the largest size, as a multiple of that at the size before.
	maxGrowth   = 2
	maxFleetMiB = 2048
)

// A sample is the costs at one size.
type sample struct {
	units    int // devices or lines
	measures []string
	figures  []figure
}

func (s *sample) add(measure string, total figure) {
	s.measures, s.figures = append(s.measures, measure), append(s.figures, total)
}

func TestGrowth(t *testing.T) {
	t.Run("devices", func(t *testing.T) {
		var peak float64
		b := grow(t, "device", sizes(t, "BENCH_FLEETS", pick([]int{100, 1000, 5000}, []int{2, 4, 8})...), func(t *testing.T, devices int) sample {
			s, highest := sampleFleet(t, devices)
			peak = max(peak, highest)
			return s
		})
		const measure = "The highest RSS of any fleet"
		b.print(t, fmt.Sprintf("%s was %s (%s).", measure, mebibytes(peak), b.judge(measure, "at most 2 GiB", peak <= maxFleetMiB)))
	})
	t.Run("lines", func(t *testing.T) {
		grow(t, "line", sizes(t, "BENCH_LINES", pick([]int{750, 7500, 75000}, []int{750, 1500, 3000})...), sampleConfig).print(t)
	})
}

// grow takes a sample at each size, and judges the cost of a unit.
func grow(t *testing.T, unit string, sizes []int, take func(*testing.T, int) sample) *table {
	var samples []sample
	headings := []string{"In all, and for each " + unit}
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		passed := t.Run(fmt.Sprint(size), func(t *testing.T) {
			s := take(t, size)
			samples, headings = append(samples, s), append(headings, fmt.Sprintf("%d %ss", s.units, unit))
		})
		if !passed {
			t.FailNow()
		}
	}
	if len(samples) < 2 {
		t.Fatal("growth takes at least two sizes")
	}
	b := newTable(append(headings, "Last step", "Target")...)
	middle, largest := samples[len(samples)-2], samples[len(samples)-1]
	for i, measure := range largest.measures {
		cells := []string{measure}
		for _, s := range samples {
			cells = append(cells, fmt.Sprintf("%s, %s", s.figures[i], s.figures[i].per(s.units)))
		}
		growth := largest.figures[i].per(largest.units).amount / middle.figures[i].per(middle.units).amount
		b.row(append(cells, rounded(growth)+"×", b.judge(measure, fmt.Sprintf("at most %d×", maxGrowth), growth <= maxGrowth))...)
	}
	return b
}

// sampleFleet also returns the process's highest RSS, in MiB.
func sampleFleet(t *testing.T, devices int) (s sample, peak float64) {
	site := testbed.Start(t, testbed.Switches{Count: devices})
	held := site.StartDaemon()
	readyCPU, readyPeak := held.CPU(), held.Memory().Peak
	first := heldApply(t, site, held, testbed.Changes)
	second := heldApply(t, site, held, testbed.NoChange)
	later := heldApply(t, site, held, testbed.NoChange)
	site.CheckConverged(1)
	peak = max(readyPeak, first.Peak, second.Peak, later.Peak)

	s.units = devices
	s.add("CPU to get ready", duration(readyCPU))
	s.add("first highstate, CPU", duration(first.CPU))
	s.add("first highstate, wall", duration(first.Wall))
	s.add("second highstate, CPU", duration(second.CPU))
	s.add("steady no-change highstate, CPU", duration(later.CPU))
	s.add("steady no-change highstate, wall", duration(later.Wall))
	s.add("peak RSS", mebibytes(peak))
	return s, peak
}

func sampleConfig(t *testing.T, lines int) (s sample) {
	add := func(job string, cost testbed.Cost) {
		s.add(job+", CPU", duration(cost.CPU))
		s.add(job+", peak RSS", mebibytes(cost.Peak))
	}
	const changesPending = 3 // plan's exit status

	oneShot := startBulky(t, 1, lines)
	_, plan := testbed.Run(t, changesPending, oneShot.Command("plan", "--device", device)...)
	add("`plan` of the first highstate", plan)
	add("first highstate, one-shot", oneShot.Apply(testbed.Changes))
	add("no-change highstate, one-shot", oneShot.Apply(testbed.NoChange))
	oneShot.CheckConverged(1)

	site := startBulky(t, 1, lines)
	held := site.StartDaemon()
	add("first highstate, held", heldApply(t, site, held, testbed.Changes))
	heldApply(t, site, held, testbed.NoChange)
	const jobs = 5 // One alone may or may not meet a garbage collection.
	later := held.CostOf(func() {
		for range jobs {
			site.Apply(testbed.NoChange)
		}
	})
	later.CPU /= time.Duration(jobs)
	add("steady no-change highstate, held", later)
	site.CheckConverged(1)

	running := site.Healthy[0].Running()
	if running != oneShot.Healthy[0].Running() {
		t.Fatal("the held device and the one-shot one have different configs")
	}
	s.units = strings.Count(running, "\n")
	return s
}
