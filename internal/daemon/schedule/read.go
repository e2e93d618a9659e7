package schedule

import (
	"errors"
	"fmt"
	"slices"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/proxy"
	"goproxy/value"
)

const setting = "schedule"

// reader reads schedules under one configuration.
type reader struct {
	config *config.Config
	table  *proxy.Table
}

// CheckConfig returns, joined, a [*config.Error] for each fault in the
// configuration's schedule.
func CheckConfig(table *proxy.Table, cfg *config.Config) error {
	_, faults := reader{config: cfg, table: table}.read(cfg.Opts.Get(setting))
	position, _ := cfg.Position(setting)
	for i, fault := range faults {
		faults[i] = &config.Error{Position: position, Err: fault}
	}
	return errors.Join(faults...)
}

// CheckPillar returns, joined, the faults that a call's pillar, or its device's own settings, add to the schedule.
func CheckPillar(call *proxy.Call) error {
	_, err := entriesOf(call)
	return err
}

// entriesOf returns the sound and enabled entries of a call's device, beside its
// pillar's faults. As in Salt, a key in the configuration hides that in pillar.
func entriesOf(call *proxy.Call) ([]*entry, error) {
	r := reader{config: call.Config(), table: call.Table()}
	merged, shared := call.Pillar().Get(setting), r.config.Opts.Get(setting)
	if own, ok := merged.(*value.Dict); ok || merged == nil {
		both := &value.Dict{}
		both.Update(own)
		if shared, ok := shared.(*value.Dict); ok {
			both.Update(shared)
		}
		merged = both
	}
	entries, faults := r.read(merged)
	if len(faults) == 0 {
		return entries, nil
	}
	_, known := r.read(shared)
	faults = slices.DeleteFunc(faults, func(fault error) bool {
		return slices.ContainsFunc(known, func(other error) bool { return other.Error() == fault.Error() })
	})
	for i, fault := range faults {
		faults[i] = fmt.Errorf("pillar's %w", fault)
	}
	if !value.Equal(shared, call.Source().Shared().Config().Opts.Get(setting)) { // nothing else checks a device's own
		faults = append(faults, CheckConfig(r.table, r.config))
	}
	return entries, errors.Join(faults...)
}

// read returns the entries that may run. A fault in what applies to all leaves none.
func (r reader) read(schedule any) (entries []*entry, faults []error) {
	dict, ok := schedule.(*value.Dict)
	if !ok && schedule != nil {
		return nil, []error{fmt.Errorf("%s must be a mapping of names to jobs, not %s", setting, data.Describe(schedule))}
	}
	whole := &fields{dict: dict}
	enabled, fallback := whole.flag("enabled", true), whole.splay(splay{})
	for key, v := range dict.All() {
		switch name := value.Str(key); name {
		case "enabled", "splay":
		case "skip_during_range", "skip_function":
			whole.fail(name, errUnsupported)
		default:
			e, err := parseEntry(name, v, fallback)
			if err == nil && e.enabled {
				err = r.checkNames(e)
			}
			if err != nil {
				faults = append(faults, fmt.Errorf("%s %s: %w", setting, value.Repr(name), err))
				// A misspelt `enabled: false` was meant for all.
				_, isEntry := v.(*value.Dict)
				enabled = enabled && isEntry
			} else if e.enabled {
				entries = append(entries, e)
			}
		}
	}
	if whole.err != nil {
		return nil, append(faults, fmt.Errorf("%s: %w", setting, whole.err))
	}
	if !enabled {
		return nil, faults
	}
	return entries, faults
}

// checkNames checks an entry's function, its arguments and its returners.
func (r reader) checkNames(e *entry) error {
	function, err := r.table.Entry(proxy.FunctionKind, e.function)
	if err != nil {
		return err
	}
	if _, err := function.Params.Bind(e.args); err != nil {
		return fmt.Errorf("%s: %w; the arguments are (%s)", e.function, err, function.Params)
	}
	for _, name := range e.returners {
		if err := r.table.CheckReturner(r.config, name); err != nil {
			return err
		}
	}
	return nil
}
