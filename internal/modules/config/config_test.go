package config

import (
	"context"
	"errors"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/proxy"
	"goproxy/value"
)

func TestGetLooksUpSecrets(t *testing.T) {
	files := salttest.Files{
		"pillar/top.sls":   "base: {'*': [login]}",
		"pillar/login.sls": "login: {passwd: 'sdb://vault/eos', user: ops, old: 'sdb://vault/gone'}",
	}
	sdb := proxy.Module{Name: "sdb", Functions: []proxy.Function{{
		Name: "get", Doc: "Look up a secret.", Params: value.Params{value.Required("uri")}, Effect: proxy.Reads,
		Run: func(_ context.Context, _ *proxy.Call, args value.Bound) (any, error) {
			if args.Text("uri") != "sdb://vault/eos" {
				return nil, errors.New("no such secret")
			}
			return "hunter2", nil
		},
	}}}
	d := moduletest.NewSite(t, files, Module(), sdb)
	d.Want(d.Run("config.get", "login:passwd"), "'hunter2'")
	d.Want(d.Run("config.get", "login:passwd", "", ":", "recurse"), "'hunter2'")
	d.Want(d.Run("config.get", "login:user"), "'ops'")
	d.WantError(d.Run("config.get", "login:old", "fallback"), "sdb.get: no such secret")

	d = moduletest.NewSite(t, files, Module())
	d.Want(d.Run("config.get", "login:passwd"), "'sdb://vault/eos'")
}

func TestOptsHoldTheProxyMapInForce(t *testing.T) {
	for config, want := range map[string]string{"": "pillar", "proxy: {proxytype: dummy, from: config}": "config"} {
		site := moduletest.NewSite(t, map[string]string{
			"goproxy.yml": config, "pillar/top.sls": "base: {'*': [login]}", "pillar/login.sls": "proxy: {proxytype: dummy, from: pillar}",
		}, Module())
		if got := site.Call(t.Context(), proxy.Real, "config.get", "proxy:from", "omit_pillar=True"); got.Value != want {
			t.Errorf("got %v, %v; want %s", got.Value, got.Err, want)
		}
	}
}

// Formulas pick their settings by these grains, and read some without a default.
func TestTheOSGrainsAreThoseOfASaltProxy(t *testing.T) {
	site := moduletest.NewSite(t, nil, Module())
	for grain, want := range map[string]string{"osfinger": "proxy-proxy", "osrelease": "proxy", "osfullname": "proxy", "kernelrelease": "proxy"} {
		if got := site.Call(t.Context(), proxy.Real, "config.get", grain); got.Value != want {
			t.Errorf("%s: got %v, %v; want %s", grain, got.Value, got.Err, want)
		}
	}
}
