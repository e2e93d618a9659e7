package ciscoshow

import (
	"context"
	"errors"
	"strings"

	"goproxy/drivers"
)

// Feature is something whose show command may be refused, or print anything, where it is not in use.
type Feature[R any] struct {
	Command string
	Parse   func(output string) (R, error)
	// Idle is the whole answer, if there is one, by which a device says that it is not running.
	Idle string
	// Section starts the config line without which it is not in use.
	Section string
}

// Read returns the feature's state. Any other refusal or strange output proves nothing, since
// a login's role may hide the command, so then only the running config can excuse it.
func (f Feature[R]) Read(ctx context.Context, run Run, running func(context.Context) (string, error)) (none R, _ error) {
	output, err := run.Text(ctx, f.Command)
	if rejection, refused := errors.AsType[*drivers.Rejection](err); refused {
		output = rejection.Reason
	} else if err != nil {
		return none, err
	}
	if f.Idle != "" && strings.Trim(output, "% \n") == f.Idle {
		return none, nil
	}
	if err == nil {
		var state R
		if state, err = f.Parse(output); err == nil {
			return state, nil
		}
	}
	config, configErr := running(ctx)
	if configErr != nil {
		return none, configErr
	}
	if strings.Contains("\n"+config, "\n"+f.Section) {
		return none, err
	}
	return none, nil
}
