package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/fleet"
	"goproxy/internal/salt/cmdline"
	"goproxy/internal/serve/api"
	"goproxy/proxy"
	"goproxy/value"
)

func (a *app) applyCommand() *cobra.Command {
	var (
		who  fleet.Who
		test bool
	)
	command := &cobra.Command{
		Use:   "apply (--device ID | --target EXPR) [SLS...] [KEY=VALUE...]",
		Short: "Apply the highstate, or the named states",
		Example: "  goproxy apply --device sw1 --test\n" +
			"  goproxy apply --target 'leaf*' ntp snmp\n" +
			"  goproxy apply --device sw1 pillar='{ntp: [192.0.2.1]}'",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			args, err := stateArgs(words)
			if err != nil {
				return err
			}
			return a.runJob(command.Context(), who, proxy.Request{Function: "state.apply", Args: args, Mode: modeOf(test)})
		},
	}
	a.addWho(command, &who)
	a.addPace(command)
	a.addFromMaster(command)
	command.Flags().BoolVar(&test, "test", false, "show what would change, and change nothing")
	return command
}

func (a *app) callCommand() *cobra.Command {
	var (
		who  fleet.Who
		test bool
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
			return a.runJob(command.Context(), who, proxy.Request{Function: words[0], Args: args, Mode: modeOf(test)})
		},
	}
	a.addWho(command, &who)
	a.addPace(command)
	a.addFromMaster(command)
	command.Flags().BoolVar(&test, "test", false, "make it a dry run, in which nothing can write")
	return command
}

func (a *app) renderCommand() *cobra.Command {
	var who fleet.Who
	command := &cobra.Command{
		Use:               "render (--device ID | --target EXPR) [SLS...] [KEY=VALUE...]",
		Short:             "Print the config text that the states would load, with no device",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			args, err := stateArgs(words)
			if err != nil {
				return err
			}
			return a.runJob(command.Context(), who, proxy.Request{Function: renderFunction, Args: args, Mode: proxy.Offline})
		},
	}
	a.addWho(command, &who)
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

// runJob runs a request on the devices that who names, and prints the results.
func (a *app) runJob(ctx context.Context, who fleet.Who, request proxy.Request) error {
	if who.IsNobody() {
		return errNobody
	}
	order := fleet.Order{Who: who, Pace: a.pace, Function: request.Function, Args: request.Args, Mode: request.Mode, ShowSecrets: a.showSecrets}
	job, release, err := a.startJob(ctx, order)
	if errors.Is(err, api.ErrOutcomeUnknown) {
		a.warn("goproxy: %v", err)
		return errReported
	} else if err != nil {
		return err
	}
	defer release()
	if request.Mode == proxy.Real {
		defer context.AfterFunc(ctx, func() {
			a.warn("goproxy: stopping, once the devices have told what became of the changes under way; interrupt again to quit now")
		})()
	}
	report := a.newReport(len(job.Devices))
	for run := range job.Runs {
		report.add(run)
	}
	return report.finish()
}
