//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"testing"

	"goproxy/internal/testbed"
	"goproxy/interop/internal/harness"
)

// TestKeep measures nothing. It serves fresh switches and their tree until it is interrupted, for profiling by hand.
func TestKeep(t *testing.T) {
	if os.Getenv("BENCH_KEEP") == "" {
		t.Skip("BENCH_KEEP gives no number of switches")
	}
	ctx, switches := harness.Lifetime(t), size(t, "BENCH_KEEP", 1)
	var site *testbed.Site
	if lines := size(t, "BENCH_LINES", leafLines); lines > leafLines {
		site = startBulky(t, switches, lines)
	} else {
		site = testbed.Start(t, testbed.Switches{Count: switches})
	}
	fmt.Printf("Process %d serves the switches until it is interrupted. Try: goproxy apply --target '*' -c %s\n", os.Getpid(), site.Dir)
	<-ctx.Done()
}
