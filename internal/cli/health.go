package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"goproxy/internal/daemon"
	"goproxy/internal/salt/config"
	"goproxy/internal/serve/api"
	"goproxy/internal/source"
	"goproxy/value"
)

// healthTimeout ends before the image's health check is cut off, so that its log has the cause.
const healthTimeout = 4 * time.Second

func (a *app) healthCommand() *cobra.Command {
	var ready bool
	command := &cobra.Command{
		Use:   "health [--ready]",
		Short: "Ask whether the daemon is alive, for a container's probes",
		Long: "Ask each daemon on this configuration whether it is alive. The exit code is 0 if there is one\n" +
			"and all say yes, and otherwise 1. A device that is down does not count: see 'goproxy status'.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.probe(command.Context(), ready); err != nil {
				a.warn("goproxy: %v", err)
				return errReported // never 2, which Docker reserves
			}
			return a.print("ok\n", value.NewDict("ok", true))
		},
	}
	command.Flags().BoolVar(&ready, "ready", false, "also require that the daemon has tried each device once, and is not stopping")
	return command
}

func (a *app) probe(ctx context.Context, ready bool) error {
	dir, err := config.Find(a.configDir, a.Getenv)
	if err != nil {
		return err
	}
	stateDir, err := a.stateDir(ctx, dir)
	if err != nil {
		return err
	}
	running := daemon.RunningOn(dir, stateDir)
	if len(running) == 0 {
		return fmt.Errorf("no daemon runs on %s with its state in %s", dir, stateDir)
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	for _, d := range running {
		if err := api.Local(d.Socket).Probe(ctx, ready); err != nil {
			return fmt.Errorf("process %d: %w", d.PID, err)
		}
	}
	return nil
}

// stateDir finds the state folder. It asks a secret store only if state_dir itself is an sdb:// value.
func (a *app) stateDir(ctx context.Context, dir string) (string, error) {
	stateDir, err := config.StateDir(dir, a.Getenv)
	if !errors.Is(err, config.ErrNeedsLookUp) {
		return stateDir, err
	}
	cfg, _, err := source.LoadConfig(ctx, dir, a.Getenv)
	if err != nil {
		return "", err
	}
	return cfg.StateDir, nil
}
