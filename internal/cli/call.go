package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goproxy/internal/modules/net"
	"goproxy/internal/salt/cmdline"
	"goproxy/proxy"
	"goproxy/value"
)

func (a *app) callCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "call (--device ID | --target EXPR) FUNCTION [ARG | KEY=VALUE]...",
		Short: "Run one function",
		Example: "  goproxy call --device sw1 net.facts\n" +
			"  goproxy call --target '*' net.cli 'show version'\n" +
			"  goproxy call --target '*' net.mac --out csv --columns mac,vlan,interface\n" +
			"  goproxy call --target '*' net.facts --columns os_version --summary\n" +
			"  goproxy call --device sw1 net.load_config text='ntp server 192.0.2.1' test=True",
		ValidArgsFunction: a.completeFunctions,
		RunE: func(command *cobra.Command, words []string) error {
			if len(words) == 0 {
				return fmt.Errorf("name a function; '%s functions' lists them", command.Root().Name())
			}
			if a.columns != nil && !a.format.hasRows() && !a.summaryOnly {
				return errors.New("--columns goes with --out table, --out csv or --summary")
			}
			args, err := cmdline.Parse(words[1:])
			if err != nil {
				return err
			}
			return a.call(command.Context(), words[0], args)
		},
	}
	a.addTarget(command, &a.spec.Target)
	a.addPace(command)
	a.addCommitPer(command)
	a.addTables(command)
	a.addJobFlags(command, "make it a dry run, in which nothing can write")
	return command
}

// renderFunction gives config text, which is printed as it is.
const renderFunction = "netconfig.render"

func (a *app) renderCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:               "render (--device ID | --target EXPR) [SLS...] [KEY=VALUE...]",
		Short:             "Print the config text that the states would load, with no device",
		ValidArgsFunction: a.completeStates,
		RunE: func(command *cobra.Command, words []string) error {
			args, err := cmdline.ParseStates(words)
			if err != nil {
				return err
			}
			a.spec.Mode, a.noContact = proxy.Offline, true
			if dir != "" {
				return a.renderToDir(command.Context(), dir, args)
			}
			return a.call(command.Context(), renderFunction, args)
		},
	}
	command.Flags().Var(once{&dir}, "dir", "write each device's text to ID.cfg in this `folder`")
	a.addFromMaster(command)
	a.addTarget(command, &a.spec.Target)
	return command
}

func (a *app) acceptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "accept (--device ID | --target EXPR)",
		Short: "Accept a device's new hardware, after a replacement or a change of id",
		Long: "goproxy knows a device by its serial number, or by its system MAC if it has none, and runs nothing on other hardware.\n" +
			"This accepts whatever answers at the device's address now. It changes no config.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.call(command.Context(), net.AcceptFunction, value.Args{})
		},
	}
	a.addTarget(command, &a.spec.Target)
	a.addJobFlags(command, "show what would be accepted, and accept nothing")
	return command
}

// call runs a function as the command's flags say, and prints the results.
func (a *app) call(ctx context.Context, function string, args value.Args) error {
	switch {
	case a.commitPer == "":
	case !strings.HasPrefix(function, "state."):
		return fmt.Errorf("--commit-per is for the state functions, such as state.apply, and not for %s", function)
	case args.Keywords.Has("commit_per"):
		return errors.New("give --commit-per or commit_per=, not both")
	default:
		args.Keywords.Set("commit_per", a.commitPer)
	}
	a.spec.Function, a.spec.Args = function, args
	report := a.newReport()
	report.asks = a.summaryOnly
	defer report.Close()
	return report.show(report.Start(ctx, a.spec))
}
