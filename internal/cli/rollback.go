package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/plan"
)

func (a *app) rollbackCommand() *cobra.Command {
	var (
		only  []string
		force bool
	)
	command := &cobra.Command{
		Use:     "rollback JID",
		Short:   "Undo a job on the devices that it has changed",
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
	a.addJobFlags(command, "show what would be undone, and change nothing")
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
	a.spec.Function = rollout.UndoFunction
	report := a.newReport()
	defer report.Close()
	err = report.show(plan.Undo(ctx, report, a.spec, runs, force))
	if errors.Is(err, plan.ErrNothingToUndo) {
		a.warn("%v", err)
		return nil
	}
	return err
}
