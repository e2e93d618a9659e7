package sdb

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

func TestGet(t *testing.T) {
	d := moduletest.NewSite(t, salttest.Files{"goproxy.yml": "f: {driver: file, dir: mnt}", "mnt/pw": "hush\n"}, Module())
	d.Want(d.Run("sdb.get", "sdb://f/pw"), "'hush'")
	d.Want(d.Run("sdb.get", "no URI"), "'no URI'")
	d.Want(d.Run("sdb.get", 5), "5")
	d.WantError(d.Run("sdb.get", "no URI", true), "sdb.get: the URI must start with sdb://")
	d.WantError(d.Run("sdb.get", "sdb://g/pw"), `sdb.get: sdb://g/pw: there is no profile "g"`)
}

func TestDevicesKeepTheirSecretsWhileSnapshotsAreRefreshed(t *testing.T) {
	const devices = 16
	files := salttest.Files{
		"goproxy.yml":    "state_dir: state\nf: {driver: file, dir: mnt}\nall: sdb://f/all",
		"pillar/top.sls": "base: {'*': [own]}", "mnt/all": "hush-all",
		"pillar/own.sls": "own: {{ salt.sdb.get('sdb://f/' ~ grains.id) }}",
	}
	for i := range devices {
		files[fmt.Sprint("mnt/sw", i)] = fmt.Sprint("hush-sw", i)
	}
	show := proxy.Module{Name: "t", Functions: []proxy.Function{{
		Name: "show", Doc: "A test.", Effect: proxy.Reads, Traits: proxy.Masked,
		Run: func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
			return fmt.Sprint(call.Pillar().Get("own"), " ", call.Opts().Get("all")), nil
		},
	}}}
	dir := salttest.Chdir(t, files)
	rt := must(proxy.NewRuntime(must(proxy.NewTable(Module(), show)), nil, must(source.Load(t.Context(), dir, func(string) string { return "" }, nil))))
	defer rt.Close()
	refresh := func() {
		if _, err := rt.Refresh(t.Context()); err != nil {
			t.Error(err)
		}
	}
	want := func(id, secret string) {
		run := func(unmasked bool) string {
			result := rt.Device(id).Run(t.Context(), proxy.Request{Function: "t.show", ShowSecrets: unmasked})
			return fmt.Sprint(result.Value, " ", result.Err)
		}
		if shown, masked := run(true), run(false); shown != secret+" hush-all <nil>" || strings.Count(masked, "<masked:") != 2 {
			t.Errorf("%s: got %q, masked as %q; want %s", id, shown, masked, secret)
		}
	}
	var jobs sync.WaitGroup
	for i := range devices {
		jobs.Go(func() {
			for range 5 {
				refresh()
				want(fmt.Sprint("sw", i), fmt.Sprint("hush-sw", i))
			}
		})
	}
	jobs.Wait()

	want("sw0", "hush-sw0")
	salttest.Write(t, salttest.Files{"mnt/sw0": "rotated", "mnt/all": "only a reload sees this"})
	want("sw0", "hush-sw0")
	refresh()
	want("sw0", "rotated")
	salttest.Write(t, salttest.Files{"pillar/own.sls": "own: {{ salt.sdb.get('sdb://f/sw1') }}"})
	refresh()
	want("sw0", "hush-sw1")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
