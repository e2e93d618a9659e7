package daemon

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the pages of our own executable. Much of it is touched
// once, at start-up, or is mapped only for lying next to something that was. The
// pages stay in the kernel's cache, and those that are needed come back from there.
func unmapProgram() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case program != "" && strings.HasSuffix(line, " "+program+"\n") && !strings.Contains(fields[1], "w"):
			_, _ = fmt.Sscanf(fields[0], "%x-%x", &start, &end)
		case fields[0] == "Anonymous:":
			// A mapping with private pages was written to, as by a loader, and would lose that.
			if fields[1] == "0" && start < end {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			start, end = 0, 0
		}
	}
}
