//go:build interop

package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// buildOnce builds the binary for the first test that needs it. TestMain sets it.
var buildOnce func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "goproxy")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	buildOnce = sync.OnceValues(func() (string, error) {
		binary := filepath.Join(dir, "goproxy")
		if out, err := exec.Command("go", "build", "-o", binary, "goproxy/cmd/goproxy").CombinedOutput(); err != nil {
			return "", fmt.Errorf("build goproxy: %w\n%s", err, out)
		}
		return binary, nil
	})
	m.Run()
}

// goproxyBinary returns the path of this checkout's binary.
func goproxyBinary(t *testing.T) string {
	t.Helper()
	binary, err := buildOnce()
	testkit.Must(t, err)
	return binary
}

// installed returns the path of a program in a folder of .tools: "servers" or "anta".
func installed(t *testing.T, folder, name string) string {
	t.Helper()
	path := harness.Tool(folder, name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v (has interop/setup.sh run?)", err)
	}
	return path
}
