// Package gnmi is the gnmi module: a device's modelled data, by OpenConfig paths.
//
// Salt has no such module. Values keep the types that they were given, and the
// secrets in them are masked in every result.
package gnmi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goproxy/drivers"
	"goproxy/proxy"
	"goproxy/value"
)

// Limits on one subscription.
const (
	maxSeconds = 3600
	maxUpdates = 100_000
	maxBytes   = 16 << 20
)

// Module returns the gnmi module.
func Module() proxy.Module {
	edits := value.Params{value.Optional("update", nil), value.Optional("replace", nil), value.Optional("delete", nil), value.Optional("allow_lockout", false)}
	return proxy.Module{Name: "gnmi", Functions: []proxy.Function{
		proxy.Reads.Function("capabilities", "Return the gNMI version, the encodings and the models that the device supports.", capabilities),
		proxy.Reads.Function("get", "Return the values at some paths, by path. type is all, config, state or operational.",
			get, value.Rest("paths"), value.Optional("type", "all")).With(proxy.Masked),
		proxy.Reads.Function("subscribe", "Collect updates for at most duration seconds, and at most count of them.\n"+
			"mode is once, or stream: then they come on change, or every interval seconds.",
			subscribe, value.Rest("paths"), value.Optional("mode", "once"), value.Optional("interval", 0),
			value.Optional("duration", 10), value.Optional("count", 10_000)).With(proxy.Masked),
		proxy.Writes.Function("set", "Send one Set. update and replace map paths to values, and delete lists paths.", set, edits...).With(proxy.Masked | proxy.EditsConfig),
	}, States: []proxy.State{
		proxy.Previews.State("managed", "Give paths their values, and set only those that differ. The arguments are those of gnmi.set.",
			managed, append(value.Params{value.Required("name")}, edits...)...).With(proxy.EditsConfig),
	}}
}

func read(ctx context.Context, call *proxy.Call, use func(drivers.GNMIReader) error) error {
	device, err := call.Handle(ctx)
	if err != nil {
		return err
	}
	return device.ReadGNMI(use)
}

func capabilities(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
	var c drivers.Capabilities
	if err := read(ctx, call, func(service drivers.GNMIReader) (err error) {
		c, err = service.Capabilities(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	models := value.NewList()
	for _, m := range c.Models {
		models.Append(value.NewDict("name", m.Name, "organization", m.Organization, "version", m.Version))
	}
	return value.NewDict("version", c.Version, "encodings", value.ListOf(c.Encodings), "models", models), nil
}

func get(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	paths, err := pathsOf(args.Rest)
	if err != nil {
		return nil, err
	}
	kind := drivers.DataKind(args.Text("type"))
	if !slices.Contains([]drivers.DataKind{drivers.AllData, drivers.ConfigData, drivers.StateData, drivers.OperationalData}, kind) {
		return nil, fmt.Errorf("type must be all, config, state or operational, not '%s'", kind)
	}
	values := &value.Dict{}
	return values, read(ctx, call, func(service drivers.GNMIReader) error {
		for _, path := range paths {
			updates, err := service.Get(ctx, path, kind)
			if err != nil {
				return err
			}
			for _, update := range updates {
				values.Set(update.Path, conceal(call, update.Path, update.Value))
			}
		}
		return nil
	})
}

func subscribe(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	subscription, err := subscriptionOf(args)
	if err != nil {
		return nil, err
	}
	var (
		updates []drivers.Update
		ending  drivers.Ending
	)
	if err := read(ctx, call, func(service drivers.GNMIReader) (err error) {
		updates, ending, err = service.Subscribe(ctx, subscription)
		return err
	}); err != nil {
		return nil, err
	}
	list := value.NewList()
	for _, u := range updates {
		list.Append(value.NewDict(
			"path", u.Path, "value", conceal(call, u.Path, u.Value), "deleted", u.Deleted, "time", u.Time.UTC().Format(time.RFC3339Nano)))
	}
	if !subscription.Stream && ending != drivers.Complete {
		call.Note(fmt.Sprintf("gnmi.subscribe reached its limit on %s before the device had sent everything", ending))
	}
	return value.NewDict("updates", list, "ended", string(ending)), nil
}

func subscriptionOf(args value.Bound) (drivers.Subscription, error) {
	s := drivers.Subscription{Stream: args.Text("mode") == "stream", MaxBytes: maxBytes}
	var errs [4]error
	s.Paths, errs[0] = pathsOf(args.Rest)
	s.Interval, errs[1] = seconds(args, "interval")
	s.Duration, errs[2] = seconds(args, "duration")
	s.MaxUpdates, errs[3] = args.Int("count")
	switch err := errors.Join(errs[:]...); {
	case err != nil:
		return s, err
	case !s.Stream && args.Text("mode") != "once":
		return s, fmt.Errorf("mode must be once or stream, not '%s'", args.Text("mode"))
	case !s.Stream && s.Interval > 0:
		return s, errors.New("interval needs mode=stream")
	case s.Duration == 0:
		return s, errors.New("duration must be above 0")
	case s.MaxUpdates < 1 || s.MaxUpdates > maxUpdates:
		return s, fmt.Errorf("count must be from 1 to %d, not %d", maxUpdates, s.MaxUpdates)
	}
	return s, nil
}

func seconds(args value.Bound, name string) (time.Duration, error) {
	n, isNumber := args.Get(name).(float64)
	if whole, ok := args.Get(name).(int); ok {
		n, isNumber = float64(whole), true
	}
	if isNumber && n >= 0 && n <= maxSeconds {
		return time.Duration(n * float64(time.Second)), nil
	}
	return 0, fmt.Errorf("%s must be a number of seconds up to %d, not %s", name, maxSeconds, value.Repr(args.Get(name)))
}

func pathsOf(items []any) ([]string, error) {
	if len(items) == 0 {
		return nil, errors.New("give at least one path, such as /system/config")
	}
	paths := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if paths[i], ok = item.(string); !ok {
			return nil, fmt.Errorf("a path must be text, not %s", value.TypeName(item))
		}
	}
	return paths, nil
}
