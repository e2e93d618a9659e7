package netconfig

import (
	"context"
	"errors"

	"goproxy/drivers/getters"
)

// Get runs a getter, such as getters.Getters.Users. It takes no lock, and
// works on a read-only handle.
func Get[R any](ctx context.Context, h *Handle, get func(getters.Getters, context.Context) (R, error)) (none R, _ error) {
	if h.IsStored() {
		return none, h.stored.refuse("a getter")
	}
	if err := h.stillLost(); err != nil {
		return none, err
	}
	var offered getters.Getters = getters.None{}
	if provider, ok := h.inspector.(getters.Provider); ok {
		offered = provider.Getters()
	}
	result, err := get(offered, ctx)
	if errors.Is(err, getters.ErrUnsupported) || errors.Is(err, getters.ErrArgument) {
		return none, err // that says nothing about the device
	}
	return result, h.trackReachability(ctx, err)
}
