package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"goproxy/internal/fleet/planfile"
	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/proxy"
)

// errPending ends a plan that has found something to change.
var errPending = errors.New("changes are pending")

func (a *app) planCommand() *cobra.Command {
	var (
		target job.Target
		save   string
	)
	command := &cobra.Command{
		Use:   "plan (--device ID | --target EXPR) [SLS...] [KEY=VALUE...]",
		Short: "Show the one change that a run would make on each device, and exit with 3 if there is any",
		Example: "  goproxy plan --target '*'\n" +
			"  goproxy plan --target 'leaf*' ntp --save ntp.plan --out markdown",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			return a.plan(command.Context(), target, words, save)
		},
	}
	a.addWho(command, &target)
	a.addParallel(command)
	a.addFromMaster(command)
	addChoice(command, &a.format, "out", "how to print the plan", formatText, formatJSON, formatYAML, formatMarkdown)
	command.Flags().Var(once{&save}, "save", "write the plan to this `file`, for 'apply --plan'")
	return command
}

func (a *app) plan(ctx context.Context, target job.Target, words []string, save string) error {
	args, err := stateArgs(words)
	if err != nil {
		return err
	}
	file := planfile.File{
		Made:        time.Now().UTC().Truncate(time.Second),
		Args:        slices.DeleteFunc(append([]string{}, words...), isPillarWord),
		NeedsPillar: args.Keywords.Has("pillar"),
	}
	if err := cmp.Or(planfile.CheckArgs(file.Args), a.checkSave(save)); err != nil {
		return err
	}
	running, release, err := a.start(ctx, job.Spec{Target: target, Function: rollout.PlanFunction, Args: args, Mode: proxy.DryRun})
	if err != nil {
		return err
	}
	defer release()

	file.JID = running.JID
	report := a.newReport(len(running.Devices))
	report.page = func() error { return a.printPlan(file.Devices) }
	for run := range running.Results {
		report.add(run)
		plan, planned := rollout.PlanIn(run.Return)
		device := planfile.Device{ID: run.Device, Plan: plan}
		if !planned {
			report.failed, device.Error = true, strings.TrimPrefix(run.Cause(), rollout.PlanFunction+": ")
		}
		file.Devices = append(file.Devices, device)
	}
	slices.SortFunc(file.Devices, func(a, b planfile.Device) int { return compareIDs(a.ID, b.ID) })

	err = report.finish()
	if save != "" {
		if err := file.Write(save); err != nil {
			return fmt.Errorf("the plan was not saved: %w", err)
		}
	}
	if err == nil && slices.ContainsFunc(file.Devices, func(d planfile.Device) bool { return d.Diff != "" || len(d.Unplanned) > 0 }) {
		return errPending
	}
	return err
}

// checkSave finds what is wrong with --save before any device is asked.
func (a *app) checkSave(path string) error {
	switch {
	case path == "":
		return nil
	case path == "-":
		return errors.New("--save needs a file, since standard output has the plan for people")
	case a.showSecrets:
		return errors.New("a saved plan holds no secret, so --save does not go with --show-secrets")
	}
	return planfile.CheckPlace(path)
}

func isPillarWord(word string) bool {
	key, _, isKeyword := strings.Cut(word, "=")
	return isKeyword && strings.TrimSpace(key) == "pillar"
}
