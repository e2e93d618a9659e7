package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"goproxy/value"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			text := fmt.Sprintf("goproxy %s (%s, %s)\n", a.Version, runtime.Version(), platform)
			return a.print(text, value.NewDict("version", a.Version, "go", runtime.Version(), "platform", platform))
		},
	}
}
