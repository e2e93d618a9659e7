package cli

import (
	"github.com/spf13/cobra"

	"goproxy/internal/job"
	"goproxy/internal/modules/net"
)

func (a *app) acceptCommand() *cobra.Command {
	var (
		target job.Target
		test   bool
	)
	command := &cobra.Command{
		Use:   "accept (--device ID | --target EXPR)",
		Short: "Accept a device's new hardware, after a replacement or a change of id",
		Long: "goproxy knows a device by its serial number, or by its system MAC if it has none, and runs nothing on other hardware.\n" +
			"This accepts whatever answers at the device's address now. It changes no config.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.runOrder(command.Context(), job.Spec{Target: target, Function: net.AcceptFunction, Mode: modeOf(test)})
		},
	}
	a.addWho(command, &target)
	a.addFromMaster(command)
	command.Flags().BoolVar(&test, "test", false, "show what would be accepted, and accept nothing")
	return command
}
