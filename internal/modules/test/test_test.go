package test_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/test"
	"goproxy/internal/source"
	"goproxy/proxy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPingTellsTheTruth(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	switches, err := lab.Start(t.Context(), lab.Options{Dir: dir, Count: 1, Transport: "http"})
	must(t, err)
	t.Cleanup(func() { _ = switches.Close() })
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	table, err := proxy.NewTable(test.Module())
	must(t, err)
	ping := func() proxy.Result {
		snapshot, err := source.Load(t.Context(), dir, getenv, nil)
		must(t, err)
		rt, err := proxy.NewRuntime(table, []drivers.Driver{eos.Driver()}, snapshot)
		must(t, err)
		defer rt.Close()
		return rt.Device("sw1").Run(t.Context(), proxy.Request{Function: "test.ping"})
	}
	if result := ping(); result.Value != true || result.Err != nil || switches.Switch("sw1").Requests() != 1 {
		t.Errorf("a switch that is up gave %v, %v in %d requests", result.Value, result.Err, switches.Switch("sw1").Requests())
	}

	login, err := os.ReadFile(dir + "/pillar/proxy.sls")
	must(t, err)
	must(t, os.WriteFile(dir+"/pillar/proxy.sls", []byte(strings.Replace(string(login), "password: admin", "password: mistaken", 1)), 0o600))
	if result := ping(); result.Value != false || !errors.Is(result.Err, proxy.ErrFailed) || len(result.Notes) != 1 {
		t.Errorf("a wrong password gave %v, %v with the notes %q", result.Value, result.Err, result.Notes)
	}
}

func TestSleepEndsWithItsJob(t *testing.T) {
	site := moduletest.NewSite(t, nil, test.Module())
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if result := site.Call(ctx, proxy.Real, "test.sleep", "59"); result.Value != true {
			t.Errorf("got %v, %v", result.Value, result.Err)
		}
		if result := site.Call(ctx, proxy.Real, "test.sleep", "2"); !errors.Is(result.Err, context.DeadlineExceeded) {
			t.Errorf("got %v, %v", result.Value, result.Err)
		}
	})
}

func TestCountsAreBounded(t *testing.T) {
	site := moduletest.NewSite(t, nil, test.Module())
	for _, function := range []string{"test.sleep", "test.rand_sleep", "test.fib"} {
		for _, word := range []string{"-1", "1000000000", ".nan", "ten"} {
			if err := site.Call(t.Context(), proxy.Real, function, word).Err; err == nil || !strings.Contains(err.Error(), "must be a number from 0 to") {
				t.Errorf("%s %s gave %v", function, word, err)
			}
		}
	}
}
