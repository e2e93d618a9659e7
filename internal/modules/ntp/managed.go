package ntp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/drivers"
	"goproxy/internal/modules/net"
	"goproxy/internal/modules/net/configtext"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// States returns the netntp module.
func States() proxy.Module {
	return proxy.Module{Name: "netntp", Traits: proxy.Gathers | proxy.LoadsTree, States: []proxy.State{{
		Name: "managed", Doc: "Make the device's NTP peers or servers exactly those listed, in one commit.",
		Params: value.Params{value.Required("name"), value.Optional(string(peers), nil), value.Optional(string(servers), nil)},
		Effect: proxy.Previews, Run: managed, Vet: vetManaged,
	}}}
}

// readState returns the kinds that a state manages, and their hosts.
func readState(call *proxy.Call, st proxy.StateCall) (kinds []kind, wanted drivers.Services, _ error) {
	for _, k := range []kind{peers, servers} {
		given := st.Get(string(k))
		if mapping, isDict := given.(*value.Dict); given == nil || isDict && mapping.Len() == 0 {
			continue // as in Salt, {} leaves them alone, where [] removes them all
		}
		if err := configtext.CheckArgument(call.Trace(), string(k), given); err != nil {
			return nil, wanted, err
		}
		items, isList := value.Items(given)
		hosts, err := readHosts(items)
		if err != nil {
			call.Note(err.Error())
		}
		if err != nil || !isList {
			return nil, wanted, fmt.Errorf("NTP %s must be a list of valid IP Addresses or Domain Names", k)
		}
		kinds, *k.in(&wanted) = append(kinds, k), hosts
	}
	if kinds == nil {
		return nil, wanted, errors.New("there is nothing to manage: give a list of peers or of servers")
	}
	return kinds, wanted, nil
}

func vetManaged(_ context.Context, call *proxy.Call, st proxy.StateCall) error {
	_, _, err := readState(call, st)
	return err
}

func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	kinds, wanted, err := readState(call, st)
	if err != nil {
		return state.Result{}, err
	}
	if net.Tend(ctx, call, areaOf(kinds)) {
		return state.Result{Outcome: state.Succeeded}, nil
	}
	device, err := net.ReadServices(ctx, call)
	if err != nil {
		return state.Result{}, fmt.Errorf("Cannot retrieve NTP %s from the device: %w", kinds[0], err) //nolint:staticcheck // Salt's words
	}

	var edit drivers.ServiceEdit
	report := net.Report{Changes: &value.Dict{}, Pending: "This is in testing mode, the device configuration was not changed!"}
	for _, k := range kinds {
		have, want := *k.in(&device.Services), *k.in(&wanted)
		added, removed := without(want, have), without(have, want)
		*k.in(&edit.Set), *k.in(&edit.Remove) = added, removed
		report.Done += "\n"
		if len(added)+len(removed) == 0 {
			report.Done += fmt.Sprintf("NTP %s already configured as needed.", k)
			continue
		}
		report.Changes.Set(string(k), describe(added, removed))
		report.Failed = cmp.Or(report.Failed, fmt.Sprintf("Cannot set NTP %s: ", k))
	}
	if report.Changes.Len() == 0 {
		return state.Result{Outcome: state.Succeeded, Comment: "Device configured properly."}, nil
	}
	return device.Manage(ctx, call, edit, report)
}

func areaOf(kinds []kind) (area drivers.Services) {
	for _, k := range kinds {
		*k.in(&area) = []string{"*"}
	}
	return area
}

func without(hosts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(others, host) })
}

func describe(added, removed []string) *value.Dict {
	changes := &value.Dict{}
	if len(added) > 0 {
		changes.Set("added", value.ListOf(added))
	}
	if len(removed) > 0 {
		changes.Set("removed", value.ListOf(removed))
	}
	return changes
}
