package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/netconfig"
	"goproxy/proxy"
	"goproxy/value"
)

const (
	password = "correct-horse"
	loginSLS = "proxy: {driver: fake, host: '{{ grains.id }}', username: ops, passwd: " + password + "}\n"
)

// fakeSwitch answers at every address, as the hardware that a test has put there.
type fakeSwitch struct {
	drivers.Conn

	mu            sync.Mutex
	serial        string
	fault         error
	logins        []drivers.Login
	facts, closes int
}

func (s *fakeSwitch) do(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *fakeSwitch) Access() drivers.Access { return drivers.Access{Address: "fake"} }

func (s *fakeSwitch) Ping(context.Context) (err error) {
	s.do(func() { err = s.fault })
	return err
}

func (s *fakeSwitch) Facts(context.Context) (facts drivers.Facts, err error) {
	s.do(func() { s.facts, facts, err = s.facts+1, drivers.Facts{Model: "7050SX", Serial: s.serial}, s.fault })
	return facts, err
}

func (s *fakeSwitch) Close() error {
	s.do(func() { s.closes++ })
	return nil
}

// site is a runtime over a fake driver, whose functions m.reads and m.previews run a test's code.
type site struct {
	*fakeSwitch
	t    *testing.T
	rt   *proxy.Runtime
	code run
}

func newSite(t *testing.T, files salttest.Files) *site {
	t.Helper()
	all := salttest.Files{
		"goproxy.yml":    salttest.NoWait + "state_dir: state\nlock_dir: locks\ndevices: [sw1, sw2]\n",
		"pillar/top.sls": "base: {'sw*': [login, data]}", "pillar/login.sls": loginSLS, "pillar/data.sls": "model: {{ grains.model }}",
	}
	maps.Copy(all, files)
	dir := salttest.Chdir(t, all)
	snapshot, err := source.Load(t.Context(), dir, salttest.Getenv(t, dir), nil)
	must(t, err)
	s := &site{fakeSwitch: &fakeSwitch{serial: "A1"}, t: t}
	s.code = func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return call.Pillar().Get("model"), nil
	}
	relay := func(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
		return s.code(ctx, call, args)
	}
	table, err := proxy.NewTable(proxy.Module{Name: "m", Functions: []proxy.Function{function("reads", proxy.Reads, relay), function("previews", proxy.Previews, relay)}})
	must(t, err)
	s.rt, err = proxy.NewRuntime(table, []drivers.Driver{{Name: "fake", Syntax: eos.Driver().Syntax, New: func(l drivers.Login) (drivers.Conn, error) {
		s.do(func() { s.logins = append(s.logins, l) })
		return s.fakeSwitch, nil
	}}}, snapshot)
	must(t, err)
	t.Cleanup(func() { must(t, s.rt.Close()) })
	return s
}

func (s *site) read(id string) proxy.Result {
	return s.rt.Device(id).Run(s.t.Context(), proxy.Request{Function: "m.reads"})
}

func (s *site) edit(files salttest.Files) {
	salttest.Write(s.t, files)
	_, err := s.rt.Refresh(s.t.Context())
	must(s.t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q in it", err, text)
	}
}

func TestPillarGivesTheLoginAndThenSeesTheDevicesGrains(t *testing.T) {
	s := newSite(t, nil)
	if result := s.read("sw1"); result.Value != "7050SX" || result.Err != nil {
		t.Fatalf("got %v, %v", result.Value, result.Err)
	}
	if l := s.logins[0]; l.Host != "sw1" || l.Username != "ops" || l.Password != password || s.closes != 1 {
		t.Errorf("logged in as %+v, and closed %d times", l, s.closes)
	}
}

func TestABadLoginNamesItsKeyAndContactsNothing(t *testing.T) {
	for login, want := range map[string]string{
		"[a]":                                    "'proxy' must be a mapping",
		"{host: a}":                              "proxy:driver is missing",
		"{driver: fkae, host: a}":                "did you mean 'fake'?",
		"{driver: fake}":                         "proxy:host is missing",
		"{driver: fake, host: a, timeout: soon}": "proxy:timeout must be a number of seconds",
		"{driver: fake, host: a, proxytype: junos}": "proxy:proxytype is 'junos'",
	} {
		s := newSite(t, salttest.Files{"pillar/login.sls": "proxy: " + login, "pillar/data.sls": ""})
		wantError(t, s.read("sw1").Err, want)
		if state := s.rt.Device("sw1").Health().State; state != proxy.Misconfigured || len(s.logins) > 0 {
			t.Errorf("%s: %s, after %d logins", login, state, len(s.logins))
		}
	}
}

func TestAMistypedIDIsNotADeviceWithoutALogin(t *testing.T) {
	wantError(t, newSite(t, nil).read("ws1").Err, "this id is not in the fleet")
}

func TestAPersistentDeviceKeepsItsConnectionUntilItsLoginChanges(t *testing.T) {
	s := newSite(t, nil)
	s.rt.Device("sw1").KeepConnected()
	must(t, s.read("sw1").Err)
	s.edit(salttest.Files{"pillar/data.sls": "model: edited"})
	if got := s.read("sw1").Value; got != "edited" || len(s.logins) != 1 || s.facts != 1 || s.closes != 0 {
		t.Errorf("got %v, after %d logins, %d requests for facts and %d closes", got, len(s.logins), s.facts, s.closes)
	}
	s.edit(salttest.Files{"pillar/login.sls": strings.Replace(loginSLS, "ops", "other", 1)})
	if must(t, s.read("sw1").Err); len(s.logins) != 2 || s.logins[1].Username != "other" || s.closes != 1 {
		t.Errorf("got the logins %+v, and %d closes", s.logins, s.closes)
	}
	if s.rt.Forget("sw1"); s.closes != 2 {
		t.Errorf("closed %d times", s.closes)
	}
}

func TestHealthFollowsTheDevice(t *testing.T) {
	s := newSite(t, nil)
	device := s.rt.Device("sw1")
	if device.KeepConnected(); device.Health().State != proxy.Connecting {
		t.Errorf("before any contact: %+v", device.Health())
	}
	for _, step := range []struct {
		fault  error
		serial string
		check  func(context.Context)
		want   proxy.HealthState
	}{
		{nil, "A1", device.Connect, proxy.Up},
		{errors.New("no route"), "A1", device.HealthCheck, proxy.Down},
		{nil, "B2", device.Connect, proxy.WrongDevice},
		{nil, "A1", device.Connect, proxy.Up},
		{drivers.ErrLogin, "A1", device.HealthCheck, proxy.Refused},
	} {
		s.do(func() { s.fault, s.serial = step.fault, step.serial })
		if step.check(t.Context()); device.Health().State != step.want {
			t.Errorf("got %+v, want %s", device.Health(), step.want)
		}
	}
	asked := s.facts
	result, reach := s.read("sw1"), device.Reach(t.Context(), s.rt.Snapshot())
	if !errors.Is(result.Err, drivers.ErrLogin) || !result.Unreachable || reach == nil || s.facts != asked {
		t.Errorf("a refused login must not be tried again at once: %v, %v, after %d requests", result.Err, reach, s.facts-asked)
	}
}

func TestAnIDIsTiedToItsHardware(t *testing.T) {
	s := newSite(t, nil)
	must(t, s.read("sw1").Err)
	wantError(t, s.read("sw2").Err, "is known as sw1")
	s.serial = "B2"
	if err := s.read("sw1").Err; !errors.Is(err, proxy.ErrWrongDevice) {
		t.Errorf("other hardware gave %v", err)
	}
	must(t, s.read("sw2").Err)

	s.edit(salttest.Files{"pillar/login.sls": "proxy: {driver: fake, host: shared}"})
	s.serial = "C3"
	wantError(t, s.read("sw3").Err, "sw3 and sw1 have the same address")
}

func TestADryRunAndAReaderCannotWrite(t *testing.T) {
	s := newSite(t, nil)
	s.code = func(ctx context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		return call.Exec(ctx, []string{"write memory"}, drivers.Text)
	}
	for _, request := range []proxy.Request{
		{Function: "m.reads"}, {Function: "m.previews", Mode: proxy.DryRun}, {Function: "m.previews", Args: value.Args{Keywords: value.NewDict("test", true)}},
	} {
		if result := s.rt.Device("sw1").Run(t.Context(), request); !errors.Is(result.Err, netconfig.ErrReadOnly) || result.Effects.Sent {
			t.Errorf("%+v gave %v", request, result.Err)
		}
	}
}

func TestTheLoginsPasswordIsMasked(t *testing.T) {
	s := newSite(t, nil)
	cause := errors.New("rejected " + password)
	s.code = func(_ context.Context, call *proxy.Call, _ value.Bound) (any, error) {
		call.Note("tried " + password)
		return nil, cause
	}
	var stored proxy.Result
	request := proxy.Request{Function: "m.reads", Args: value.Args{Positional: []any{password}}}
	record := func(r proxy.Result) { stored = r }
	shown := s.rt.Device("sw1").RunOn(t.Context(), s.rt.Snapshot(), request, record)
	if text := fmt.Sprint(shown.Err, shown.Notes); strings.Contains(text, password) || len(shown.Notes) != 1 || !errors.Is(shown.Err, cause) {
		t.Errorf("shown: %s", text)
	}
	request.ShowSecrets = true
	wantError(t, s.rt.Device("sw1").RunOn(t.Context(), s.rt.Snapshot(), request, record).Err, password)
	if text := fmt.Sprint(stored.Err, stored.Notes, stored.Args.Positional); strings.Contains(text, password) || stored.Err == nil {
		t.Errorf("stored: %s", text)
	}
}

func TestEachScopeHasItsGrains(t *testing.T) {
	s := newSite(t, nil)
	model := func(scope proxy.Scope) (model any, err error) {
		err = s.rt.With(t.Context(), "sw1", scope, func(call *proxy.Call) error {
			if model = call.Pillar().Get("model"); !call.DryRun() {
				t.Errorf("the scope %d may write", scope)
			}
			return call.PrepareErr()
		})
		return model, err
	}
	for i, step := range []struct {
		scope    proxy.Scope
		want     any
		requests int
	}{{proxy.NoDevice, nil, 0}, {proxy.StoredGrains, "unknown", 0}, {proxy.LiveGrains, "7050SX", 1}, {proxy.StoredGrains, "7050SX", 1}, {proxy.Diagnose, "7050SX", 1}} {
		if got, err := model(step.scope); got != step.want || err != nil || s.facts != step.requests {
			t.Errorf("step %d: got %v and %v, after %d requests", i, got, err, s.facts)
		}
	}
	s.fault = errors.New("no route")
	if _, err := model(proxy.LiveGrains); !errors.Is(err, proxy.ErrUnreachable) || err.Error() != "no route" {
		t.Errorf("a device that is down gave %v", err)
	}
	s.edit(salttest.Files{"pillar/top.sls": "base: {'*': [login, data, missing]}"})
	for scope, want := range map[proxy.Scope]any{proxy.StoredGrains: nil, proxy.Diagnose: "7050SX"} {
		if got, err := model(scope); got != want || !errors.Is(err, proxy.ErrPillar) || errors.Is(err, proxy.ErrUnreachable) {
			t.Errorf("a broken pillar in the scope %d gave %v and %v", scope, got, err)
		}
	}
}
