package snmp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/internal/modules/net"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// States returns the netsnmp module.
func States() proxy.Module {
	return proxy.Module{Name: "netsnmp", Traits: proxy.Gathers | proxy.LoadsTree, States: []proxy.State{{
		Name: "managed", Doc: "Make the SNMP location, contact, chassis_id and communities exactly those of config, laid over defaults.",
		Params: value.Params{value.Required("name"), value.Optional("config", nil), value.Optional("defaults", nil)},
		Effect: proxy.Previews, Run: managed, Vet: vetManaged,
	}}}
}

//nolint:staticcheck,revive // The errors have Salt's words.
func readState(call *proxy.Call, st proxy.StateCall) (drivers.SNMP, error) {
	config, err := net.OverDefaults(st.Bound, "config")
	if err != nil {
		return drivers.SNMP{}, err
	}
	if config.Len() == 0 {
		return drivers.SNMP{}, errors.New("User provided an empty SNMP config!")
	}
	want, err := readWanted(call, func(name string) any { return config.Get(name) })
	if err == nil && len(want.Communities) == 0 {
		err = errors.New("Must specify at least a community.")
	}
	if err != nil {
		return drivers.SNMP{}, fmt.Errorf("Please provide a valid configuration: %w", err)
	}
	return want, nil
}

func vetManaged(_ context.Context, call *proxy.Call, st proxy.StateCall) error {
	_, err := readState(call, st)
	return err
}

//nolint:staticcheck // The errors have Salt's words.
func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	want, err := readState(call, st)
	if err != nil {
		return state.Result{}, err
	}
	if net.Tend(ctx, call, drivers.Services{SNMP: drivers.SNMP{Location: "*", Contact: "*", ChassisID: "*", Communities: []drivers.Community{{Name: "*"}}}}) {
		return state.Result{Outcome: state.Succeeded}, nil
	}
	device, err := net.ReadServices(ctx, call)
	if err != nil {
		return state.Result{}, fmt.Errorf("Cannot retrieve SNMP config from the device: %w", err)
	}
	p := plan{changes: &value.Dict{}}
	p.compareFields(device.SNMP, want)
	p.compareCommunities(device.SNMP.Communities, want.Communities)
	if p.changes.Len() == 0 {
		return state.Result{Outcome: state.Succeeded, Comment: "SNMP already configured as needed."}, nil
	}
	for _, c := range p.Remove.SNMP.Communities {
		call.AddSecret(c.Name)
	}
	return device.Manage(ctx, call, p.ServiceEdit, net.Report{
		Changes: p.changes, Pending: "Testing mode: configuration was not changed!", Failed: "Cannot push new SNMP config: \n",
	})
}

// A plan is an edit, and the same in the shape of Salt's changes.
type plan struct {
	drivers.ServiceEdit
	changes *value.Dict
}

func (p *plan) record(action, key string, v any) {
	under, ok := p.changes.Get(action).(*value.Dict)
	if !ok {
		under = &value.Dict{}
		p.changes.Set(action, under)
	}
	under.Set(key, v)
}

func settingAction(existed bool) string {
	if existed {
		return "updated"
	}
	return "added"
}

func (p *plan) compareFields(present, wanted drivers.SNMP) {
	for _, f := range fields() {
		switch have, want := *f.in(&present), *f.in(&wanted); {
		case slices.Equal(strings.Fields(have), strings.Fields(want)): // A device may not keep runs of spaces.
		case want == "":
			*f.in(&p.Remove.SNMP) = have
			p.record("removed", f.name, have)
		default:
			*f.in(&p.Set.SNMP) = want
			p.record(settingAction(have != ""), f.name, want)
		}
	}
}

// compareCommunities reports all the wanted ones if any of them is to be set, as Salt does.
func (p *plan) compareCommunities(present, wanted []drivers.Community) {
	p.Set.SNMP.Communities = slices.DeleteFunc(slices.Clone(wanted), func(want drivers.Community) bool {
		return slices.ContainsFunc(present, func(have drivers.Community) bool {
			return have.Name == want.Name && have.Mode == want.Mode && (want.ACL == "" || have.ACL == want.ACL)
		})
	})
	p.Remove.SNMP.Communities = slices.DeleteFunc(slices.Clone(present), func(have drivers.Community) bool {
		return slices.ContainsFunc(wanted, func(want drivers.Community) bool { return have.Name == want.Name })
	})
	if len(p.Set.SNMP.Communities) > 0 {
		p.record(settingAction(len(present) > 0), "community", describe(wanted))
	}
	if len(p.Remove.SNMP.Communities) > 0 {
		p.record("removed", "community", describe(p.Remove.SNMP.Communities))
	}
}

func describe(communities []drivers.Community) *value.Dict {
	byName := &value.Dict{}
	for _, c := range communities {
		details := &value.Dict{}
		if c.ACL != "" {
			details.Set("acl", c.ACL)
		}
		details.Set("mode", c.Mode)
		byName.Set(c.Name, details)
	}
	return byName
}
