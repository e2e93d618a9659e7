package netconfig

import (
	"context"
	"errors"

	"goproxy/drivers"
)

func (h *Handle) gnmi() (drivers.GNMI, error) {
	offer, ok := h.inspector.(drivers.GNMIOffer)
	if !ok {
		return nil, errors.New("this device's driver does not speak gNMI")
	}
	return offer.GNMI()
}

// ReadGNMI hands read the part of the device's gNMI service that changes nothing.
// It takes no lock: a job that builds a change on what it reads calls [Handle.Lock].
func (h *Handle) ReadGNMI(read func(drivers.GNMIReader) error) error {
	service, err := h.gnmi()
	if err != nil {
		return err
	}
	if err := h.stillLost(); err != nil {
		return err
	}
	// Other failures may be gNMI's alone, and say nothing of the device.
	return h.heardLogin(read(struct{ drivers.GNMIReader }{service}))
}

// SetGNMI makes edits to modelled data with one Set, which is never repeated, and
// returns what that did to the running config. If the reply is lost, holds is
// asked whether the device has the edits. No lock-out guard applies.
func (h *Handle) SetGNMI(ctx context.Context, edits []drivers.Edit, holds func(context.Context, drivers.GNMIReader) (bool, error)) (result Result, err error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	service, err := h.gnmi()
	if err != nil {
		return Result{}, err
	}
	if err := service.Check(edits); err != nil {
		return Result{}, err
	}
	if err := h.survey(ctx); err != nil {
		return Result{}, err
	}
	s := set{
		Handle: h,
		send:   func(ctx context.Context) error { return service.Set(ctx, edits) },
		holds:  func(ctx context.Context, _ string) (bool, error) { return holds(ctx, service) },
	}
	err = h.patiently(ctx, func() (err error) {
		if s.plan.running, err = h.running(ctx); err == nil {
			s.plan.Proposed = s.plan.running // modelled data has no estimate
			result, err = s.run(ctx)
		}
		return err
	})
	return result, err
}
