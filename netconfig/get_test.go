package netconfig

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/getters"
)

// oneGetter is a platform whose only getter fails with err.
type oneGetter struct {
	getters.None
	err error
}

func (g oneGetter) VLANs(context.Context) (getters.VLANs, error) { return nil, g.err }

type offering struct {
	drivers.Inspector
	offered getters.Getters
}

func (o offering) Getters() getters.Getters { return o.offered }

func TestGetLosesOnlyADeviceThatDoesNotAnswer(t *testing.T) {
	for _, c := range []struct {
		err  error
		lost bool
	}{
		{nil, false}, {&drivers.Rejection{}, false}, {fmt.Errorf("%w: vrf", getters.ErrArgument), false},
		{getters.Unsupported("get_vlans"), false}, {errors.New("connection reset"), true},
	} {
		h := &Handle{jobState: &jobState{}, inspector: offering{offered: oneGetter{err: c.err}}}
		if _, err := Get(t.Context(), h, getters.Getters.VLANs); !errors.Is(err, c.err) || (h.Lost() != nil) != c.lost {
			t.Errorf("after %v: got %v, and Lost is %v", c.err, err, h.Lost())
		}
	}
}

func TestGetRefusesAMissingGetterByName(t *testing.T) {
	for _, inspector := range []drivers.Inspector{offering{offered: oneGetter{}}, struct{ drivers.Inspector }{}} {
		_, err := Get(t.Context(), &Handle{jobState: &jobState{}, inspector: inspector}, getters.Getters.Optics)
		if fmt.Sprint(err) != "get_optics is not supported on this platform" {
			t.Errorf("got %v", err)
		}
	}
}
