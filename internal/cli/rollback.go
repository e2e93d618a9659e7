package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/value"
)

func (a *app) rollbackCommand() *cobra.Command {
	var (
		only  []string
		force bool
	)
	command := &cobra.Command{
		Use:     "rollback JID",
		Short:   "Undo a roll-out on the devices that it has changed",
		Example: "  goproxy rollback 20260314092653589793 --never-together mlag:domain",
		Args: func(_ *cobra.Command, words []string) error {
			if len(words) != 1 {
				return errors.New("name one job by its id; 'goproxy jobs' lists them")
			}
			return nil
		},
		RunE: func(command *cobra.Command, words []string) error {
			return a.rollBack(command.Context(), job.Filter{JID: strings.TrimSpace(words[0]), Devices: only}, force)
		},
	}
	command.Flags().StringArrayVarP(&only, "device", "d", nil, "only the device of this `id` (repeatable)")
	_ = command.RegisterFlagCompletionFunc("device", a.completeDevices)
	command.Flags().BoolVar(&force, "force", false, "also undo what others have changed on a device since")
	a.addPace(command)
	a.addFromMaster(command)
	return command
}

func (a *app) rollBack(ctx context.Context, filter job.Filter, force bool) error {
	if filter.JID == "" { // to the history, that is every job
		return errors.New("the job's id is empty")
	}
	history, err := a.openHistory(ctx)
	if err != nil {
		return err
	}
	runs, err := runsOf(ctx, history, filter)
	if err = cmp.Or(err, history.Close()); err != nil {
		return err
	}
	spec := job.Spec{Function: rollout.UndoFunction, Args: value.Args{Keywords: value.NewDict("job", filter.JID, "force", force)}, Each: map[string]*value.Dict{}}
	for _, run := range runs {
		switch {
		case run.Function != rollout.ApplyFunction:
			return fmt.Errorf("job %s ran %s, and only a roll-out, which is one commit a device, can be undone as a whole", run.JID, run.Function)
		case !run.Outcome.Ended():
			return fmt.Errorf("job %s is still running; stop it, or wait for it", run.JID)
		case run.DryRun || run.Diff == "" && run.Outcome != job.Changed && run.Outcome != job.Interrupted:
			continue
		case run.Outcome != job.Changed:
			spec.Each[run.Device] = value.NewDict("if_changed", true)
		}
		spec.IDs = append(spec.IDs, run.Device)
	}
	if spec.IsEmpty() {
		a.warn("job %s has changed no device, so there is nothing to undo", filter.JID)
		return nil
	}
	return a.runOrder(ctx, spec)
}
