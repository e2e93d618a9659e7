//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"goproxy/interop/internal/harness"
)

// A goproxy is the binary, built from this checkout.
type goproxy struct {
	ctx    context.Context
	binary string
	tree   string
	flags  []string
}

func buildGoproxy(ctx context.Context, t *testing.T, tree string) (*goproxy, error) {
	binary := harness.BuildGoproxy(ctx, t)
	g := &goproxy{ctx: ctx, binary: binary, tree: tree, flags: []string{"-c", tree, "--out", "json"}}
	help, err := exec.CommandContext(ctx, g.binary, "call", "--help").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("goproxy call --help: %w\n%s", err, help)
	}
	if bytes.Contains(help, []byte("--show-secrets")) {
		g.flags = append(g.flags, "--show-secrets")
	}
	return g, nil
}

// run runs a command, such as "call test.ping" or "apply --test", for one device.
func (g *goproxy) run(device string, command []string) (harness.Answer, error) {
	ctx, cancel := context.WithTimeout(g.ctx, harness.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, g.binary, slices.Concat(command, g.flags, []string{"--device", device})...)
	// What goproxy keeps between commands goes with the tree, so that no case sees another's.
	home := filepath.Join(g.tree, "home")
	cmd.Env = append(os.Environ(), "HOME="+home, "XDG_STATE_HOME="+home, "GOPROXY_OPT_CONFIRM_WAIT_SECONDS=0", "GOPROXY_OPT_COMMIT_PER=state")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	failed := cmd.ProcessState.ExitCode() == 1
	if err != nil && !failed {
		return harness.Answer{}, fmt.Errorf("goproxy %q: %w\n%s", command, err, &stderr)
	}
	var results map[string]json.RawMessage
	if json.Unmarshal(stdout, &results) != nil || len(results) != 1 || results[device] == nil {
		return harness.Answer{}, fmt.Errorf("goproxy %q did not print one result for %s:\n%s\n%s", command, device, stdout, &stderr)
	}
	return harness.Answer{Result: results[device], Failed: failed}, nil
}
