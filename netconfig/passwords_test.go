package netconfig_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/netconfig"
	"goproxy/value"
)

// connectBy returns a switch, and a connection to it that tries some passwords.
func connectBy(t *testing.T, transport string, passwords ...string) (*simulated.Switch, *netconfig.Connection) {
	sw, err := simulated.New(simulated.Options{GNMI: true})
	must(t, err)
	options := value.NewDict("transport", transport)
	switch transport {
	case "ssh":
		server, err := lab.ServeSSH(sw)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		options.Update(value.NewDict("port", server.Port(), "fingerprint", server.Fingerprint()))
	case "gnmi":
		server, err := lab.ServeGNMI(sw, nil)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		options.Update(value.NewDict("port", server.Port(), "plaintext", true))
	default:
		server, err := lab.Serve(sw, nil)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		options.Set("port", server.Port())
	}
	all := drivers.NewPasswords(passwords...)
	conn, err := eos.Driver().New(drivers.Login{
		Host: "127.0.0.1", Username: "admin", Password: passwords[0], Passwords: all, Timeout: time.Minute, Options: options,
	})
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return sw, netconfig.New(conn, eos.Driver().Syntax, netconfig.Options{StateDir: t.TempDir(), Timeout: time.Minute, QueueTimeout: time.Minute, Passwords: all})
}

func inJob(device *netconfig.Connection, work func(*netconfig.Handle) error) error {
	h := device.Begin("1", func(string) {})
	defer h.End()
	return work(h)
}

func applying(ctx context.Context, text string) func(*netconfig.Handle) error {
	return func(h *netconfig.Handle) error {
		_, err := h.Apply(ctx, netconfig.Change{Text: text})
		return err
	}
}

const setsNewPassword = "username admin privilege 15 role network-admin secret N3w"

func TestAConnectionRemembersItsPassword(t *testing.T) {
	t.Parallel()
	// Over gNMI no new login follows the change, so the old password fails once more.
	for transport, failures := range map[string]int{"http": 1, "http_session": 1, "ssh": 1, "gnmi": 2} {
		sw, device := connectBy(t, transport, "N3w", "admin")
		for _, text := range []string{"vlan 5", "vlan 6", setsNewPassword, "vlan 7"} {
			must(t, inJob(device, applying(t.Context(), text)))
		}
		if sw.FailedLogins() != failures || sw.Running() != sw.Startup() || !strings.Contains(sw.Running(), "vlan 5-7") {
			t.Errorf("%s: %d failed logins, and the config:\n%s", transport, sw.FailedLogins(), sw.Running())
		}
	}
}

func TestEachWrongPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "http_session", "ssh", "gnmi"} {
		sw, device := connectBy(t, transport, "wrong", "worse")
		if err := inJob(device, applying(t.Context(), "vlan 5")); !errors.Is(err, drivers.ErrLogin) || sw.FailedLogins() != 2 {
			t.Errorf("%s: %d failed logins: %v", transport, sw.FailedLogins(), err)
		}
	}
}

func TestACookieDoesNotConfirmARiskyChange(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int{"vlan 5\n name five": 1, "ip route 10.0.0.0/8 192.0.2.1": 2} {
		sw, device := connectBy(t, "http_session", "admin")
		if must(t, inJob(device, applying(t.Context(), text))); sw.Logins() != want || sw.Running() != sw.Startup() {
			t.Errorf("%q took %d logins", text, sw.Logins())
		}
	}
}

func TestOnlyARiskyChangeCostsMoreRequests(t *testing.T) {
	t.Parallel()
	// Status, stage, status and commit; then also the configs, the new login's status and the confirmation.
	for text, want := range map[string]int{"vlan 5\n name five": 4, "ip route 10.0.0.0/8 192.0.2.1": 7} {
		sw, device := connectBy(t, "http", "admin")
		if must(t, inJob(device, applying(t.Context(), text))); sw.Requests() != want || sw.Running() != sw.Startup() {
			t.Errorf("%q took %d requests", text, sw.Requests())
		}
	}
}

func TestASetThatMayCutUsOffIsRefused(t *testing.T) {
	t.Parallel()
	sw, device := connectBy(t, "gnmi", "admin")
	old := sw.Running()
	change := netconfig.ModelledChange{Edits: []drivers.SetOp{{
		Operation: drivers.UpdatePath, Path: "/interfaces/interface[name=Management1]/config", Value: value.NewDict("mtu", 1400),
	}}}
	set := func(h *netconfig.Handle) error {
		_, err := h.SetGNMI(t.Context(), change)
		return err
	}
	foresee := func(h *netconfig.Handle) error { return h.ReadOnly().CheckSet(t.Context(), change) }
	for _, work := range []func(*netconfig.Handle) error{foresee, set, applying(t.Context(), "interface Management1\n mtu 1400")} {
		if _, refused := errors.AsType[*netconfig.LockoutError](inJob(device, work)); !refused || sw.Running() != old {
			t.Errorf("it was not refused:\n%s", sw.Running())
		}
	}
	change.AllowLockout = true
	if must(t, inJob(device, set)); !strings.Contains(sw.Running(), "mtu 1400") {
		t.Error("allow_lockout did not let it through")
	}
}
