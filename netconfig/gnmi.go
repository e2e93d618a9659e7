package netconfig

import (
	"context"
	"errors"

	"goproxy/drivers"
)

func (h *Handle) gnmi() (drivers.GNMI, error) {
	if h.IsStored() {
		return nil, h.stored.refuse("gNMI")
	}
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
	return h.trackLogin(read(struct{ drivers.GNMIReader }{service}))
}

// ModelledChange is edits to modelled data, for one Set.
type ModelledChange struct {
	Edits []drivers.SetOp
	// AllowLockout permits edits that may cut goproxy off. A Set has no timer.
	AllowLockout bool
	// Holds is asked whether the device has the edits, if the reply is lost.
	Holds func(context.Context, drivers.GNMIReader) (bool, error)
}

// SetGNMI sends one Set, which is never repeated, and returns what that did to the running config.
func (h *Handle) SetGNMI(ctx context.Context, change ModelledChange) (result Result, err error) {
	if h.writer == nil {
		return Result{}, ErrReadOnly
	}
	service, err := h.gnmi()
	if err != nil {
		return Result{}, err
	}
	if err := service.Check(change.Edits); err != nil {
		return Result{}, err
	}
	err = h.retryTransient(ctx, func() (err error) {
		s := set{
			attempt: h.newAttempt(load{}), edits: change.Edits,
			request: func(ctx context.Context) error { return service.Set(ctx, change.Edits) },
			holds:   func(ctx context.Context, _ string) (bool, error) { return change.Holds(ctx, service) },
		}
		if offer, ok := h.writer.(drivers.SetterOffer); ok {
			s.setter = offer.Setter()
		}
		if s.plan, err = h.planModelled(ctx, change); err == nil {
			result, err = s.run(ctx)
		}
		return err
	})
	return result, err
}

// CheckSet returns why [Handle.SetGNMI] would be refused. It changes nothing.
func (h *Handle) CheckSet(ctx context.Context, change ModelledChange) error {
	p, err := h.planModelled(ctx, change)
	if err != nil {
		return err
	}
	return h.foreseePersistence(p.configs())
}

// planModelled reads the running config, and guards the edits. Modelled data has no estimate.
func (h *Handle) planModelled(ctx context.Context, change ModelledChange) (p plan, err error) {
	if err := h.recoverOnce(ctx); err != nil {
		return plan{}, err
	}
	if p.estimator, err = h.findEstimator(); err != nil {
		return plan{}, err
	}
	if p.running, err = h.running(ctx); err != nil {
		return plan{}, err
	}
	if p.Proposed = p.running; change.AllowLockout {
		return p, nil
	}
	risk := drivers.Risk{MayCut: []string{"data that this driver cannot judge"}}
	if judge, ok := h.syntax.(drivers.EditJudge); ok {
		risk = judge.EditRisk(p.running, change.Edits, h.inspector.Access())
	}
	return p, refuseRisk(risk, errors.New("a gNMI Set has no timer that would undo it"))
}
