package cli

import (
	"context"

	"github.com/spf13/cobra"

	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/plan"
	"goproxy/internal/serve/cluster"
	"goproxy/value"
)

func (a *app) devicesCommand() *cobra.Command {
	var target job.Target
	command := &cobra.Command{
		Use:   "devices [--device ID | --target EXPR]",
		Short: "List the fleet, or the devices that a target matches, with no contact",
		Example: "  goproxy devices\n" +
			"  goproxy devices --target 'G@version:4.30* and not spine*'",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if target.IsEmpty() {
				target.Expr = "*"
			}
			return a.listDevices(command.Context(), target)
		},
	}
	a.addTarget(command, &target)
	return command
}

func (a *app) listDevices(ctx context.Context, target job.Target) error {
	devices, undecided, err := a.describe(ctx, target)
	if err != nil {
		return err
	}
	if err := a.printDevices(devices); err != nil {
		return err
	}
	for _, device := range undecided {
		devices = append(devices, fleet.Description{ID: device.ID, Err: device.Err})
	}
	return a.warnOfFaults(devices)
}

func (a *app) describe(ctx context.Context, target job.Target) ([]fleet.Description, []fleet.Undecided, error) {
	if server, err := a.server(); err != nil {
		return nil, nil, err
	} else if server != nil {
		return server.Describe(ctx, target)
	}
	rt, err := a.openRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer rt.Close()
	if cluster.IsConfigured(rt.Snapshot().Config()) { // the grains are kept there
		client, err := dialCluster(ctx, rt)
		if err != nil {
			return nil, nil, err
		}
		defer client.Close()
	}
	selection, err := fleet.Select(ctx, rt, target)
	if err != nil {
		return nil, nil, err
	}
	devices := fleet.Describe(ctx, rt, selection.IDs)
	return devices, selection.Undecided, context.Cause(ctx)
}

func (a *app) printDevices(devices []fleet.Description) error {
	rows, data := [][]string{{"ID", "DRIVER", "ADDRESS", "MODEL", "VERSION"}}, &value.Dict{}
	for _, d := range devices {
		rows = append(rows, []string{d.ID, d.Driver, d.Address, d.Model, d.Version})
		fields := value.NewDict(
			"driver", noneIfEmpty(d.Driver), "address", noneIfEmpty(d.Address), "model", noneIfEmpty(d.Model), "version", noneIfEmpty(d.Version),
		)
		if d.Err != nil {
			fields.Set("error", d.Err.Error())
		}
		data.Set(d.ID, fields)
	}
	if a.format == formatText {
		return a.printRows(rows)
	}
	return a.printData(data)
}

// warnOfFaults tells each fault once, with its devices, and returns errReported if there is any.
func (a *app) warnOfFaults(devices []fleet.Description) error {
	faults := plan.Groups[plan.Finding]{}
	for _, d := range devices {
		if d.Err != nil {
			faults.Add(plan.Failed, d.ID, d.Err.Error())
		}
	}
	for _, fault := range faults.Of(plan.Failed) {
		a.warn("%s: %s", allIDs(fault.Devices), fault.Text)
	}
	if len(faults) > 0 {
		return errReported
	}
	return nil
}
