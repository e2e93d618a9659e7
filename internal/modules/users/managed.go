package users

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"goproxy/drivers"
	"goproxy/internal/modules/net"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

// States returns the netusers module.
func States() proxy.Module {
	return proxy.Module{Name: "netusers", Traits: proxy.Gathers | proxy.LoadsTree, States: []proxy.State{{
		Name: "managed", Doc: "Make the local users exactly those of users, laid over defaults, in one commit.",
		Params: value.Params{value.Required("name"), value.Optional("users", nil), value.Optional("defaults", nil)},
		Effect: proxy.Previews, Run: managed, Vet: vetManaged,
	}}}
}

//nolint:staticcheck // The errors have Salt's words.
func readState(call *proxy.Call, st proxy.StateCall) ([]drivers.User, *value.Dict, error) {
	given, err := net.OverDefaults(st.Bound, "users")
	if err != nil {
		return nil, nil, err
	}
	if given.Len() == 0 {
		return nil, nil, errors.New("No users were provided to manage. Refusing to proceed, as this would remove every user " +
			"configured on the device. Check the state's 'users' and 'defaults' (and any pillar data behind them).")
	}
	wanted, err := readUsers(call, given)
	if err == nil {
		err = cmp.Or(checkGiven(call, wanted, given), checkWanted(wanted, given))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("Please provide a valid configuration: %w", err)
	}
	return wanted, given, nil
}

func vetManaged(ctx context.Context, call *proxy.Call, st proxy.StateCall) error {
	wanted, _, err := readState(call, st)
	noteUnprotected(ctx, call, wanted)
	return err
}

//nolint:staticcheck // The errors have Salt's words.
func managed(ctx context.Context, call *proxy.Call, st proxy.StateCall) (state.Result, error) {
	wanted, given, err := readState(call, st)
	if err != nil {
		return state.Result{}, err
	}
	if net.Tend(ctx, call, drivers.Services{Users: []drivers.User{{Name: "*"}}}) {
		return state.Result{Outcome: state.Succeeded}, nil
	}
	device, err := net.ReadServices(ctx, call)
	if err != nil {
		return state.Result{}, fmt.Errorf("Cannot retrieve users from the device: %w", err)
	}
	edit, changes := compare(device.Users, wanted, given)
	if len(edit.Set.Users)+len(edit.Remove.Users) == 0 {
		return state.Result{Outcome: state.Succeeded, Comment: "Users already configured as needed."}, nil
	}
	return device.Manage(ctx, call, edit, net.Report{
		Changes: changes, Done: "Configuration updated!", Pending: "Testing mode: configuration was not changed!",
		Failed: "Cannot update the users configuration: ",
	})
}

func checkWanted(users []drivers.User, given *value.Dict) error {
	var faults string
	for _, user := range users {
		if !value.Truth(given.Get(user.Name)) {
			faults += fmt.Sprintf("Please provide details for username %s.\n", user.Name)
		} else if user.Password != "" && !hashPattern().MatchString(user.Password) {
			faults += fmt.Sprintf("The password of %s must be a hash, such as `openssl passwd -6` makes: "+
				"the device salts cleartext afresh, so every run would change it.\n", user.Name)
		}
	}
	if faults != "" {
		return errors.New(faults)
	}
	return nil
}

// compare returns the edit that makes the present users the wanted ones, and Salt's
// changes, which repeat what was given.
func compare(present, wanted []drivers.User, given *value.Dict) (edit drivers.ServiceEdit, changes *value.Dict) {
	added, updated, removed := &value.Dict{}, &value.Dict{}, &value.Dict{}
	byName := map[string]drivers.User{}
	for _, have := range present {
		byName[have.Name] = have
		if !given.Has(have.Name) {
			edit.Remove.Users = append(edit.Remove.Users, drivers.User{Name: have.Name})
			removed.Set(have.Name, describe(have))
		}
	}
	for _, want := range wanted {
		details, _ := given.Get(want.Name).(*value.Dict)
		have, exists := byName[want.Name]
		if !exists {
			edit.Set.Users = append(edit.Set.Users, want)
			added.Set(want.Name, details.Clone())
			continue
		}
		if update, fields := difference(have, want, details); fields.Len() > 0 {
			edit.Set.Users = append(edit.Set.Users, update)
			updated.Set(want.Name, fields)
		}
	}
	return edit, value.NewDict("added", added, "updated", updated, "removed", removed)
}

// difference returns what is wanted of a user and not so yet, as an edit and as it was given.
func difference(have, want drivers.User, details *value.Dict) (drivers.User, *value.Dict) {
	update, fields := drivers.User{Name: want.Name, NoPassword: want.NoPassword}, &value.Dict{}
	if want.Level != nil && (have.Level == nil || *want.Level != *have.Level) {
		update.Level = want.Level
		fields.Set("level", *want.Level)
	}
	if want.Password != "" && want.Password != have.Password {
		update.Password = want.Password
		fields.Set("password", details.Get("password"))
	}
	if want.SSHKeys != nil && !slices.Equal(want.SSHKeys, have.SSHKeys) {
		update.SSHKeys = want.SSHKeys
		fields.Set("sshkeys", value.ListOf(want.SSHKeys))
	}
	return update, fields
}

// describe gives a user as users.config does, without the hash.
func describe(user drivers.User) *value.Dict {
	details := &value.Dict{}
	if user.Role != "" {
		details.Set("role", user.Role)
	}
	if user.Level != nil {
		details.Set("level", *user.Level)
	}
	details.Set("password", "")
	details.Set("sshkeys", value.ListOf(user.SSHKeys))
	return details
}
