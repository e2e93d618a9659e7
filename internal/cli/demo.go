package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/lab"
	"goproxy/internal/salt/config"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Show a dry run, an apply and an empty second run on a simulated switch",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return a.demo(command.Context()) },
	}
}

func (a *app) demo(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "goproxy-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	treeDir := filepath.Join(dir, "tree")
	switches, err := lab.Start(ctx, lab.Options{Dir: treeDir, Count: 4})
	if err != nil {
		return err
	}
	defer switches.Close()

	// The demo leaves nothing behind, in the user's state folder either.
	process := a.Process
	process.Getenv = func(name string) string {
		if name == "XDG_STATE_HOME" {
			return filepath.Join(dir, "state")
		}
		// A login or a master from the environment would lead to real switches.
		if config.SetsKey(name) && name != "GOPROXY_OPT_LOCK_DIR" {
			return ""
		}
		return a.Getenv(name)
	}
	apply := []string{"apply", "--device", "sw3"}
	for _, step := range []struct {
		story string
		args  []string
	}{
		{"sw3 is a simulated leaf switch, fresh from the factory. A dry run shows its own diffs, and changes nothing.", append(slices.Clip(apply), "--test")},
		{"Now for real. Each state is committed and saved.", apply},
		{"A second run finds nothing to do.", apply},
	} {
		a.warn("\n# %s\n$ goproxy %s", step.story, strings.Join(step.args, " "))
		process.Args = slices.Concat(step.args, []string{"-c", treeDir, "--color", string(a.color), "--out", string(a.format)})
		if code := Main(ctx, a.Program, process); code != exitOK {
			return fmt.Errorf("the demo's command exited with %d: %w", code, errReported)
		}
	}
	a.warn("\n# To try it yourself: goproxy lab --dir lab")
	return nil
}
