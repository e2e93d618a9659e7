//go:build packaging && linux

// Package packtest installs and runs what the Makefile makes for this platform.
// It changes nothing outside the checkout's bin folder and temporary ones.
package packtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	checkout = "../.."
	version  = "v1.2.3"
	platform = "linux_" + runtime.GOARCH
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can give files to another user")
	}
}

// output returns what a command has printed. It must succeed.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said)
	}
	return string(said)
}

func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	return output(t, command)
}

// build makes a target, and returns the folder of its artefacts.
func build(t *testing.T, target string, flags ...string) string {
	t.Helper()
	dist := t.TempDir()
	runIn(t, checkout, "make", append(flags, target, "VERSION="+version, "PLATFORMS="+platform, "DIST="+dist)...)
	return dist
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// checkRuns has an installed binary run the demo in an empty folder.
func checkRuns(t *testing.T, binary string) {
	t.Helper()
	contains(t, runIn(t, t.TempDir(), binary, "version"), "goproxy "+version+" ")
	contains(t, runIn(t, t.TempDir(), binary, "demo"), "(changed=9)")
}

func checkCompletions(t *testing.T, share, zshFunctions string) {
	t.Helper()
	contains(t, read(t, share, "bash-completion/completions/goproxy"), "complete -o default")
	contains(t, read(t, share, "zsh", zshFunctions, "_goproxy"), "#compdef goproxy")
	contains(t, read(t, share, "fish/vendor_completions.d/goproxy.fish"), "complete -c goproxy")
}
