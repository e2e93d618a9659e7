package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/job"
	"goproxy/internal/modules/rollout"
	"goproxy/internal/salt/cmdline"
	"goproxy/internal/salt/config"
	"goproxy/proxy"
	"goproxy/value"
)

func (a *app) applyCommand() *cobra.Command {
	var (
		target job.Target
		test   bool
		asOne  rolloutFlags
	)
	command := &cobra.Command{
		Use:   "apply (--device ID | --target EXPR | --plan FILE) [SLS...] [KEY=VALUE...]",
		Short: "Apply the highstate, or the named states",
		Example: "  goproxy apply --device sw1 --test\n" +
			"  goproxy apply --target 'leaf*' ntp snmp\n" +
			"  goproxy apply --device sw1 pillar='{ntp: [192.0.2.1]}'\n" +
			"  goproxy apply --plan ntp.plan --verify --canary 1 --batch 10% --never-together mlag:domain",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			if err := checkFlagWords(words); err != nil {
				return err
			}
			if asOne.isSet() || a.pace.HasWaves() {
				return a.rollOut(command.Context(), job.Spec{Target: target, Mode: modeOf(test)}, words, asOne)
			}
			args, err := stateArgs(words)
			if err != nil {
				return err
			}
			return a.runOrder(command.Context(), job.Spec{Target: target, Function: "state.apply", Args: args, Mode: modeOf(test)})
		},
	}
	a.addWho(command, &target)
	a.addPace(command)
	a.addFromMaster(command)
	asOne.addTo(command)
	command.Flags().BoolVar(&test, "test", false, "show what would change, and change nothing")
	return command
}

func (a *app) callCommand() *cobra.Command {
	var (
		target job.Target
		test   bool
	)
	command := &cobra.Command{
		Use:   "call (--device ID | --target EXPR) FUNCTION [ARG | KEY=VALUE]...",
		Short: "Run one function",
		Example: "  goproxy call --device sw1 net.facts\n" +
			"  goproxy call --target '*' net.cli 'show version'\n" +
			"  goproxy call --device sw1 net.load_config text='ntp server 192.0.2.1' test=True",
		ValidArgsFunction: a.completeFunctions,
		RunE: func(command *cobra.Command, words []string) error {
			if len(words) == 0 {
				return fmt.Errorf("name a function; '%s functions' lists them", command.Root().Name())
			}
			args, err := cmdline.Parse(words[1:])
			if err != nil {
				return err
			}
			return a.runOrder(command.Context(), job.Spec{Target: target, Function: words[0], Args: args, Mode: modeOf(test)})
		},
	}
	a.addWho(command, &target)
	a.addPace(command)
	a.addFromMaster(command)
	command.Flags().BoolVar(&test, "test", false, "make it a dry run, in which nothing can write")
	return command
}

func (a *app) renderCommand() *cobra.Command {
	var target job.Target
	command := &cobra.Command{
		Use:               "render (--device ID | --target EXPR) [SLS...] [KEY=VALUE...]",
		Short:             "Print the config text that the states would load, with no device",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			args, err := stateArgs(words)
			if err != nil {
				return err
			}
			return a.runOrder(command.Context(), job.Spec{Target: target, Function: renderFunction, Args: args, Mode: proxy.Offline})
		},
	}
	a.addWho(command, &target)
	return command
}

// renderFunction gives config text, which is printed as it is.
const renderFunction = "netconfig.render"

func modeOf(test bool) proxy.Mode {
	if test {
		return proxy.DryRun
	}
	return proxy.Real
}

// stateArgs turns SLS names and keywords into the arguments of a state function.
// Names stay text, so that an SLS may be called "no" or "4.30".
func stateArgs(words []string) (value.Args, error) {
	var names, keywords []string
	for _, word := range words {
		switch {
		case strings.TrimSpace(word) == "":
			// An unset shell variable must not turn one state into the highstate.
			return value.Args{}, fmt.Errorf("the name of an SLS is empty")
		case strings.Contains(word, "="):
			keywords = append(keywords, word)
		default:
			names = append(names, word)
		}
	}
	args, err := cmdline.Parse(keywords)
	if err == nil && len(args.Positional) > 0 {
		err = fmt.Errorf("an argument with '=' must have the form KEY=VALUE, on one line")
	}
	if len(names) > 0 {
		args.Positional = []any{strings.Join(names, ",")}
	}
	return args, err
}

// start starts an order at the command's pace. The caller must release the job once it has ended.
func (a *app) start(ctx context.Context, spec job.Spec) (_ *job.Job, release func(), _ error) {
	if spec.IsEmpty() {
		return nil, nil, errNobody
	}
	spec.Strategy, spec.ShowSecrets = a.pace, a.showSecrets
	// A variable that is set for one command asks for a dry run as --test does, whatever the function.
	if test, _, _ := config.Overrides(a.Getenv); test && spec.Mode == proxy.Real && spec.Args.Keywords.Get("test") == nil {
		spec.Mode = proxy.DryRun
	}
	running, release, err := a.startJob(ctx, spec)
	if errors.Is(err, job.ErrOutcomeUnknown) {
		a.warn("goproxy: %v", err)
		err = errReported
	}
	return running, release, err
}

// runOrder runs an order, and prints the results.
func (a *app) runOrder(ctx context.Context, spec job.Spec) error {
	running, release, err := a.start(ctx, spec)
	if err != nil {
		return err
	}
	defer release()
	if spec.Mode == proxy.Real {
		defer context.AfterFunc(ctx, func() {
			a.warn("goproxy: stopping, once the devices have told what became of the changes under way; interrupt again to quit now")
		})()
	}
	report := a.newReport(len(running.Devices))
	undoable := 0
	for run := range printOrder(spec, running) {
		if report.add(run); rollout.IsUndoable(run.Function, run.Return) {
			undoable++
		}
	}
	err = report.finish()
	if undoable > 0 {
		a.warn("\nTo undo this on %s: goproxy rollback %s", counted(undoable, "device"), running.JID)
	}
	return err
}
