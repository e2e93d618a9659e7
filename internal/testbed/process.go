//go:build (scale || bench) && linux

package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"goproxy/internal/testkit"

	"github.com/prometheus/procfs"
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

func (p Process) proc() procfs.Proc {
	proc, err := procfs.NewProc(p.pid)
	testkit.Must(p.t, err)
	return proc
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
	const tick = 10 * time.Millisecond
	stat, err := p.proc().Stat()
	testkit.Must(p.t, err)
	total := time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*tick
	for _, child := range p.children() {
		total += child.CPU()
	}
	return total
}

const mebibyte = 1 << 20

// Memory is in MiB. Peak is the highest RSS.
type Memory struct{ RSS, PSS, Peak float64 }

func (m Memory) String() string {
	return fmt.Sprintf("RSS %.1f MiB, PSS %.1f MiB, peak RSS so far %.1f MiB", m.RSS, m.PSS, m.Peak)
}

// Memory returns what is in use now.
func (p Process) Memory() Memory {
	mapped, mappedErr := p.proc().ProcSMapsRollup()
	status, statusErr := p.proc().NewStatus()
	testkit.Must(p.t, errors.Join(mappedErr, statusErr))
	total := Memory{RSS: float64(mapped.Rss) / mebibyte, PSS: float64(mapped.Pss) / mebibyte, Peak: float64(status.VmHWM) / mebibyte}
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
	for proc, err := procfs.NewProc(p.pid); err == nil; time.Sleep(interval) {
		status, _ := proc.NewStatus()
		if status.VmHWM == 0 { // A process that has ended has no figure.
			break
		}
		peak = float64(status.VmHWM) / mebibyte
	}
	return peak
}
