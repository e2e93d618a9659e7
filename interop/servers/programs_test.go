//go:build interop

package servers

import (
	"os"
	"testing"

	"goproxy/interop/internal/harness"
)

// goproxyBinary returns the path of this checkout's binary. TestMain sets it.
var goproxyBinary func(*testing.T) string

func TestMain(m *testing.M) { harness.Main(m, &goproxyBinary) }

// installed returns the path of a program in a folder of .tools: "servers" or "anta".
func installed(t *testing.T, folder, name string) string {
	t.Helper()
	path := harness.Tool(folder, name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v (has interop/setup.sh run?)", err)
	}
	return path
}
