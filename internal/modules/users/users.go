// Package users is Salt's users module and its netusers state.
//
// What a call does not give of a user stays as it is, and an empty password counts
// as not given. Passwords and hashes are masked in whatever tells of a change.
package users

import (
	"context"
	"errors"
	"fmt"

	"goproxy/drivers"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/modules/net"
	"goproxy/proxy"
	"goproxy/value"
)

// Module returns the users module.
func Module() proxy.Module {
	params := value.Params{value.Required("users")}
	setUsers := net.ServiceFunction("set_users", "Add or change users, given as {NAME: {level: N, password: HASH, sshkeys: [KEY]}}, as net.load_config would.", params, set)
	setUsers.Vet = vetSet
	return proxy.Module{Name: "users", Traits: proxy.Gathers, Functions: []proxy.Function{
		napalm.Function("config", "get_users", "Return the local users."),
		setUsers,
		net.ServiceFunction("delete_users", "Remove users, given as {NAME: {}}, or only the details that are given, as net.load_config would.", params, remove),
	}}
}

func readArgument(call *proxy.Call, args value.Bound) ([]drivers.User, *value.Dict, error) {
	given, err := args.Dict("users")
	if err != nil {
		return nil, nil, err
	}
	if given.Len() == 0 {
		return nil, nil, errors.New("users is empty: give {NAME: DETAILS}")
	}
	users, err := readUsers(call, given)
	return users, given, err
}

func vetSet(ctx context.Context, call *proxy.Call, args value.Bound) error {
	edit, err := set(ctx, call, args)
	if err == nil {
		noteUnprotected(ctx, call, edit.Set.Users)
	}
	return err
}

// noteUnprotected warns of the users whom only the device can tell from new ones with no password.
func noteUnprotected(ctx context.Context, call *proxy.Call, users []drivers.User) {
	for _, user := range users {
		if user.Password != "" || len(user.SSHKeys) > 0 || user.NoPassword {
			continue
		}
		if _, login, _ := call.Login(ctx); login.Username != user.Name {
			call.Note(fmt.Sprintf("the user %s has no password or SSH key here, and so is refused on a device that does not have that user yet", user.Name))
		}
	}
}

func set(_ context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	var given *value.Dict
	if edit.Set.Users, given, err = readArgument(call, args); err != nil {
		return edit, err
	}
	return edit, checkGiven(call, edit.Set.Users, given)
}

func remove(ctx context.Context, call *proxy.Call, args value.Bound) (edit drivers.ServiceEdit, err error) {
	var given *value.Dict
	if edit.Remove.Users, given, err = readArgument(call, args); err != nil {
		return edit, err
	}
	_, login, _ := call.Login(ctx) // without one, the edit fails before it reaches a device
	for _, user := range edit.Remove.Users {
		switch {
		case user.Name == login.Username && user.Password != "":
			return edit, fmt.Errorf("refusing to take away the password of %s, which goproxy logs in with", user.Name)
		case user.NameOnly() && value.Truth(given.Get(user.Name)):
			return edit, fmt.Errorf("the details of %q name nothing to remove; to remove the user, give {}", user.Name)
		}
	}
	return edit, nil
}
