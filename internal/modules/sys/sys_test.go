package sys_test

import (
	"context"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/sys"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/salt/state"
	"goproxy/proxy"
	"goproxy/value"
)

func TestListings(t *testing.T) {
	run := func(context.Context, *proxy.Call, value.Bound) (any, error) { return true, nil }
	params := value.Params{value.Required("a"), value.Optional("b", 1), value.Extra("kwargs")}
	net := proxy.Module{Name: "net", Functions: []proxy.Function{
		{Name: "cli", Doc: "Ask.", Params: params, Effect: proxy.Reads, Run: run},
		{Name: "arp", Doc: "List.", Effect: proxy.Reads, Run: run},
	}}
	network := proxy.Module{
		Name:      "network",
		Functions: []proxy.Function{{Name: "ip", Doc: "Tell.", Effect: proxy.Reads, Run: run}},
		States: []proxy.State{{
			Name: "up", Doc: "Raise.", Params: value.Params{value.Required("name")}, Effect: proxy.Reads,
			Run: func(context.Context, *proxy.Call, proxy.StateCall) (state.Result, error) { return state.Result{}, nil },
		}},
		Returners: []proxy.Returner{{Name: "file", Doc: "Keep.", Effect: proxy.Reads, Run: func(context.Context, proxy.Result) error { return nil }}},
	}
	// They answer even while pillar is broken.
	d := moduletest.NewSite(t, salttest.Files{"goproxy.yml": "", "pillar/top.sls": "base: {'*': [missing]}"}, sys.Module(), net, network)
	d.Want(d.Run("sys.list_modules"), "['net', 'network', 'sys']")
	d.Want(d.Run("sys.list_modules", "net"), "['net']")
	d.Want(d.Run("sys.list_modules", "n*"), "['net', 'network']")
	d.Want(d.Run("sys.list_functions", "net", "net.cli"), "['net.arp', 'net.cli']")
	d.Want(d.Run("sys.list_functions", "net*"), "['net.arp', 'net.cli', 'network.ip']")
	d.Want(d.Run("sys.list_functions", "net.cl?"), "['net.cli']")
	d.Want(d.Run("sys.list_functions", "ne"), "[]")
	d.Want(d.Run("sys.list_state_functions"), "['network.up']")
	d.Want(d.Run("sys.list_state_modules"), "['network']")
	d.Want(d.Run("sys.list_returners", "f*"), "['file']")
	d.Want(d.Run("sys.doc", "net.arp"), `{'net.arp': '\n    List.\n    \n    net.arp()\n    '}`)
	d.Want(d.Run("sys.doc", "network."), `{'network.ip': '\n    Tell.\n    \n    network.ip()\n    '}`)
	d.Want(d.Run("sys.argspec", "net.cli"), "{'net.cli': {'args': ['a', 'b'], 'defaults': (1,), 'varargs': None, 'kwargs': True}}")
	d.Want(d.Run("sys.argspec"), "{}")
}
