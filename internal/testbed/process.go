//go:build (scale || bench) && linux

package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"goproxy/internal/testkit"

	"golang.org/x/sys/unix"
)

// settleTime is more than an idle goproxy waits before it gives memory back.
const settleTime = 5 * time.Second

// A Process is a running program, with all its descendants.
type Process struct {
	t   *testing.T
	pid int
}

// Watch returns the process with the given id.
func Watch(t *testing.T, pid int) Process { return Process{t, pid} }

func (p Process) path(name string) string { return filepath.Join("/proc", strconv.Itoa(p.pid), name) }

func (p Process) read(name string) string {
	text, err := os.ReadFile(p.path(name))
	testkit.Must(p.t, err)
	return string(text)
}

func (p Process) children() (children []Process) {
	lists, err := filepath.Glob(p.path("task/*/children"))
	if testkit.Must(p.t, err); len(lists) == 0 {
		p.t.Fatalf("process %d has ended, or this kernel does not list children", p.pid)
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread that has just ended has none.
		for field := range strings.FieldsSeq(string(text)) {
			pid, err := strconv.Atoi(field)
			testkit.Must(p.t, err)
			children = append(children, Process{p.t, pid})
		}
	}
	return children
}

// CPU returns the user and system time so far, with that of the threads and children that have ended.
func (p Process) CPU() time.Duration {
	const schedulerClock = 2 // as in clock_getcpuclockid, which counts nanoseconds where /proc counts ticks
	var own unix.Timespec
	testkit.Must(p.t, unix.ClockGettime(int32(^p.pid<<3|schedulerClock), &own))
	total := time.Duration(own.Nano()) + p.endedChildrenCPU()
	for _, child := range p.children() {
		total += child.CPU()
	}
	return total
}

func (p Process) endedChildrenCPU() time.Duration {
	const tick, userField = 10 * time.Millisecond, 13 // counted from the one after the name
	stat := p.read("stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	var user, system int
	_, err := fmt.Sscan(strings.Join(fields[userField:], " "), &user, &system)
	testkit.Must(p.t, err)
	return time.Duration(user+system) * tick
}

// Memory is in MiB. Peak is the highest RSS.
type Memory struct{ RSS, PSS, Peak float64 }

func (m Memory) String() string {
	return fmt.Sprintf("RSS %.1f MiB, PSS %.1f MiB, peak RSS so far %.1f MiB", m.RSS, m.PSS, m.Peak)
}

// Memory returns what is in use now.
func (p Process) Memory() Memory {
	text := p.read("smaps_rollup") + p.read("status")
	field := func(name string) float64 {
		size, err := mebibytes(text, name)
		testkit.Must(p.t, err)
		return size
	}
	total := Memory{RSS: field("Rss"), PSS: field("Pss"), Peak: field("VmHWM")}
	for _, child := range p.children() {
		m := child.Memory()
		total = Memory{total.RSS + m.RSS, total.PSS + m.PSS, total.Peak + m.Peak}
	}
	return total
}

// SettledMemory leaves the process alone for a while, and then measures it.
func (p Process) SettledMemory() Memory {
	time.Sleep(settleTime)
	return p.Memory()
}

// mebibytes reads a line such as "Pss: 1024 kB".
func mebibytes(text, name string) (float64, error) {
	_, rest, _ := strings.Cut(text, "\n"+name+":")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return 0, fmt.Errorf("read %s: %w", name, err)
	}
	return kib / 1024, nil
}

// A Cost is what some work took.
type Cost struct {
	CPU, Wall time.Duration
	Peak      float64 // the highest RSS, in MiB
}

// CostOf returns what the process spends while work runs. The peak of a descendant may be an earlier one.
func (p Process) CostOf(work func()) Cost {
	const resetPeak = "5"
	testkit.Must(p.t, os.WriteFile(p.path("clear_refs"), []byte(resetPeak), 0))
	cpu, began := p.CPU(), time.Now()
	work()
	return Cost{Wall: time.Since(began), CPU: p.CPU() - cpu, Peak: p.Memory().Peak}
}

// followPeak reads the peak RSS until the process has ended, and misses at most its last moment.
// The figure in rusage would not do: it starts at the peak of the parent, which holds the switches.
func (p Process) followPeak() (peak float64) {
	const interval = 5 * time.Millisecond
	for ; ; time.Sleep(interval) {
		status, _ := os.ReadFile(p.path("status")) // Without it there is no figure, which ends the loop.
		size, err := mebibytes(string(status), "VmHWM")
		if err != nil {
			return peak
		}
		peak = size
	}
}
