package show_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/internal/gettertest"
	"goproxy/drivers/nxos/internal/show"
)

var ssh = gettertest.Platform{Name: "nxos_ssh", New: func(run gettertest.Run) gettertest.Device {
	return gettertest.Device{
		Facts:   func(ctx context.Context) (drivers.Facts, error) { return show.Facts(ctx, run) },
		Getters: show.Getters(run),
	}
}}

var nxapi = gettertest.Platform{Name: "nxos", New: func(run gettertest.Run) gettertest.Device {
	api := func(ctx context.Context, command string, encoding drivers.Encoding) (string, error) {
		if (encoding == drivers.Text) != (strings.Contains(command, "-config") || strings.Contains(command, "lldp")) {
			return "", fmt.Errorf("%q was asked for in the wrong encoding", command)
		}
		return run(ctx, command)
	}
	return gettertest.Device{
		Facts:   func(ctx context.Context) (drivers.Facts, error) { return show.APIFacts(ctx, api) },
		Getters: show.APIGetters(api),
	}
}}

func onBoth(t *testing.T, test func(gettertest.Platform, *testing.T)) {
	for _, p := range []gettertest.Platform{ssh, nxapi} {
		t.Run(p.Name, func(t *testing.T) { test(p, t) })
	}
}

func TestRecordingsGiveNAPALMsResults(t *testing.T) { onBoth(t, gettertest.Platform.TestRecordings) }
func TestSamples(t *testing.T)                      { onBoth(t, gettertest.Platform.TestSamples) }
func TestArgumentsCannotAddToACommand(t *testing.T) { onBoth(t, gettertest.Platform.TestArguments) }
func FuzzText(f *testing.F)                         { ssh.Fuzz(f) }
func FuzzJSON(f *testing.F)                         { nxapi.Fuzz(f) }
