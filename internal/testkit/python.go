package testkit

import (
	"cmp"
	"os"
	"os/exec"
	"testing"
)

// Python returns the path of $GOPROXY_TEST_PYTHON, or else of python3. Without
// that variable it skips the test unless there is one of 3.9 or later.
func Python(t testing.TB) string {
	t.Helper()
	named := os.Getenv("GOPROXY_TEST_PYTHON")
	const program = "import sys; assert sys.version_info >= (3, 9); sys.stdout.write(sys.executable)"
	path, err := exec.CommandContext(t.Context(), cmp.Or(named, "python3"), "-S", "-c", program).Output()
	if err != nil && named == "" {
		t.Skip("there is no python3 of 3.9 or later:", err)
	}
	Must(t, err)
	return string(path)
}
