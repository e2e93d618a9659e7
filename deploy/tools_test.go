//go:build deploy

package deploy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns the standard output of a program that must succeed.
func run(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	return output(t, exec.CommandContext(t.Context(), name, args...))
}

func output(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	return stdout
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// binary is what `make build` has made.
func binary(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs("../bin/goproxy")
	must(t, err)
	return path
}

func TestPrometheus(t *testing.T) {
	t.Parallel()
	run(t, "promtool", "check", "config", "--syntax-only", "prometheus/prometheus.yml")
	run(t, "promtool", "check", "rules", "prometheus/alerts.yml")
	run(t, "promtool", "test", "rules", "prometheus/alerts_test.yml")
}

func TestKubernetesSchemas(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{"per-device", "cluster"} {
		manifests := write(t, t.TempDir(), shape+".yaml", string(run(t, "kustomize", "build", "kubernetes/"+shape)))
		for _, version := range []string{"1.30", "1.37"} {
			// A kind that has no schema gets only a warning.
			report := string(run(t, "kubernetes-validate", "--strict", "--kubernetes-version", version, manifests))
			if strings.Count(report, " passed ") != strings.Count(read(t, manifests), "\nkind: ") {
				t.Errorf("%s: not every object passed:\n%s", shape, report)
			}
		}
	}
}

func TestSystemdUnits(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"goproxy.service", "goproxy@.service"} {
		// The unit's program must exist.
		unit := write(t, t.TempDir(), name, strings.ReplaceAll(read(t, "systemd", name), "/usr/bin/goproxy", binary(t)))
		must(t, os.Chmod(unit, 0o644))
		// A misspelt key gets only a warning.
		report, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", unit).CombinedOutput()
		if err != nil || bytes.Contains(report, []byte("goproxy")) {
			t.Errorf("%s: %v\n%s", name, err, report)
		}
		run(t, "systemd-analyze", "security", "--offline=true", "--threshold=25", unit)
	}
}
