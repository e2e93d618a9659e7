package pyeapi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"goproxy/proxy"
	"goproxy/value"
)

// connectionParams are those by which Salt opens a connection of its own.
func connectionParams() value.Params {
	return value.Optionals(nil, "transport", "host", "port", "username", "password", "enablepwd", "timeout", "verify")
}

// checkConnection refuses a call that Salt would have sent elsewhere, or as another
// user: by its arguments, or by a pyeapi dictionary in the configuration or in pillar.
func checkConnection(ctx context.Context, call *proxy.Call, args value.Bound) error {
	call.AddSecret(args.Text("password"))
	call.AddSecret(args.Text("enablepwd"))
	driver, login, err := call.Login(ctx)
	if err != nil {
		return err
	}
	if driver.Name != "eos" {
		return fmt.Errorf("pyeapi is for EOS, not for %s", driver.Name)
	}
	configured, err := call.Call(ctx, "config.get", value.Args{Positional: []any{"pyeapi"}})
	if err != nil {
		return err
	}
	defaults, _ := configured.(*value.Dict)
	asked := func(name string) string { return cmp.Or(args.Text(name), textOf(defaults, name)) }

	if transport := asked("transport"); transport != "" && !strings.HasPrefix(transport, "https") && transport != "http" {
		return fmt.Errorf("the transport '%s' does not lead to this device", transport)
	}
	port := "443"
	if cmp.Or(textOf(login.Options, "transport"), textOf(login.Options, "eos_transport")) == "http" {
		port = "80"
	}
	for _, own := range [][2]string{{"host", login.Host}, {"port", cmp.Or(textOf(login.Options, "port"), port)}, {"username", login.Username}} {
		if name, other := own[0], asked(own[0]); other != "" && other != own[1] {
			return fmt.Errorf("the %s '%s' is not that of this device's login, and pyeapi uses no other; name another device with --device", name, other)
		}
	}
	return nil
}

func textOf(d *value.Dict, key string) string {
	if v := d.Get(key); value.Truth(v) {
		return value.Str(v)
	}
	return ""
}
