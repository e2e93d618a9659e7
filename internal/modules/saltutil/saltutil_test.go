package saltutil_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/saltutil"
	"goproxy/internal/modules/state"
	"goproxy/proxy"
	"goproxy/value"
)

func TestSyncSaysThatItLoadsNothing(t *testing.T) {
	const said = "Nothing was synced: goproxy loads no code from a master"
	site := moduletest.NewSite(t, map[string]string{"salt/a.sls": "sync: saltutil.sync_all"}, saltutil.Module(), state.Module())
	result := site.Call(t.Context(), proxy.Real, "saltutil.sync_all", "refresh=True")
	if all, _ := result.Value.(*value.Dict); result.Err != nil || value.Repr(all.Get("modules")) != "[]" || !value.Equal(all.Get("note"), value.NewList(said)) {
		t.Errorf("sync_all: got %s, %v", value.Repr(result.Value), result.Err)
	}
	if result := site.Call(t.Context(), proxy.Real, "saltutil.sync_modules"); !value.Equal(result.Value, value.NewList(said)) {
		t.Errorf("sync_modules: got %s, %v", value.Repr(result.Value), result.Err)
	}
	for mode, want := range map[proxy.Mode]string{proxy.Real: "True: " + said, proxy.DryRun: "None: saltutil.sync_all would have been run"} {
		if diff := cmp.Diff(map[string]string{"sync": want}, moduletest.Outcomes(t, site.Call(t.Context(), mode, "state.apply", "a"))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCancellingIsRefused(t *testing.T) {
	site := moduletest.NewSite(t, nil, saltutil.Module())
	for _, call := range []string{"kill_job 1", "term_job 1", "signal_job 1 15", "kill_all_jobs", "term_all_jobs"} {
		words := strings.Fields(call)
		if err := site.Call(t.Context(), proxy.DryRun, "saltutil."+words[0], words[1:]...).Err; !errors.Is(err, proxy.ErrWrites) {
			t.Errorf("%s in a dry run: got %v", call, err)
		}
	}
	if err := site.Call(t.Context(), proxy.Real, "saltutil.signal_job", "1", "19").Err; err == nil || !strings.Contains(err.Error(), "not 19") {
		t.Errorf("a signal that would only stop a job: got %v", err)
	}
}
