package gnmi_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/gnmi"
	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T) (*eos.Switch, *lab.Server) {
	sw, err := eos.New(eos.Options{Name: "sw1", GNMI: true})
	must(t, err)
	server, err := lab.ServeGNMI(sw, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	return sw, server
}

func connect(t *testing.T, password string, options ...any) *gnmi.Client {
	login := drivers.Login{Host: "127.0.0.1", Username: "admin", Password: password, Timeout: time.Minute, Options: value.NewDict(options...)}
	client, err := gnmi.New(login, &dial.Pool{})
	must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func TestIdleSessionsLeakNothingWhenTheyDrop(t *testing.T) {
	const sessions = 200
	before := goleak.IgnoreCurrent()
	_, server := serve(t)
	for range sessions {
		client := connect(t, "admin", "port", server.Port(), "plaintext", true)
		for range 2 {
			_, err := client.Capabilities(t.Context())
			must(t, err)
		}
	}
	if got := server.Connections(); got != sessions {
		t.Errorf("%d connections, want one for each of %d clients", got, sessions)
	}
	must(t, server.Close())
	// A session's goroutines end only once it has closed its socket. No client has been closed.
	err := goleak.Find(before)
	for try := 0; err != nil && try < 50; try++ {
		err = goleak.Find(before)
	}
	must(t, err)
}

func TestARefusedLoginIsTriedOnce(t *testing.T) {
	sw, server := serve(t)
	client := connect(t, "wrong-password", "port", server.Port(), "plaintext", true)
	_, _, err := client.Subscribe(t.Context(), drivers.Subscription{Paths: []string{"/system"}, Stream: true, Duration: time.Minute})
	if !errors.Is(err, drivers.ErrLogin) || !errors.Is(err, drivers.ErrNotSent) || sw.Requests() != 1 {
		t.Errorf("%v, after %d requests", err, sw.Requests())
	}
}

func TestALostSetIsUnknownAndNotRepeated(t *testing.T) {
	sw, server := serve(t)
	client := connect(t, "admin", "port", server.Port(), "plaintext", true)
	_, err := client.Capabilities(t.Context())
	must(t, err)
	sw.Inject(func(fault.Request) fault.Fault { return fault.Fault{Kind: fault.Drop, After: true} })
	err = client.Load(t.Context(), []drivers.Command{{Text: "vlan 5"}}, false)
	if err == nil || errors.Is(err, drivers.ErrNotSent) || sw.Requests() != 2 {
		t.Errorf("%v, after %d requests", err, sw.Requests())
	}
	sw.Inject(nil)
	if config, err := client.Show(t.Context(), "show running-config", drivers.Text); !strings.Contains(config, "vlan 5") {
		t.Errorf("the next call should connect again: %v", err)
	}
}

func TestAReplyMayBeLarge(t *testing.T) {
	_, server := serve(t)
	client := connect(t, "admin", "port", server.Port(), "plaintext", true)
	banner := strings.Repeat("x", 5<<20)
	must(t, client.Load(t.Context(), []drivers.Command{{Text: "banner motd", Body: banner, HasBody: true}}, false))
	if config, err := client.Show(t.Context(), "show running-config", drivers.Text); !strings.Contains(config, banner) {
		t.Error(err)
	}
}

func TestAMismatchInTLSSendsNothing(t *testing.T) {
	sw, plain := serve(t)
	config, certificate, err := lab.SelfSigned()
	must(t, err)
	secure, err := lab.ServeGNMI(sw, config)
	must(t, err)
	defer secure.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, certificate, 0o600))
	for want, options := range map[string][]any{
		"plaintext: true":     {"port", plain.Port(), "ca_file", ca},
		"whether it uses TLS": {"port", secure.Port(), "plaintext", true},
		"ca_file":             {"port", secure.Port()},
	} {
		_, err := connect(t, "admin", options...).Capabilities(t.Context())
		if !errors.Is(err, drivers.ErrNotSent) || !strings.Contains(err.Error(), want) || sw.Requests() > 0 {
			t.Errorf("got %v, want advice with %q", err, want)
		}
	}
}

func TestAStreamTellsOfChangesWithinItsLimits(t *testing.T) {
	sw, server := serve(t)
	client := connect(t, "admin", "port", server.Port(), "plaintext", true)
	const path = "/system/config/hostname"
	subscription := drivers.Subscription{Paths: []string{path}, Stream: true, Duration: time.Minute, MaxUpdates: 2, MaxBytes: 1 << 20}
	done := make(chan struct{})
	go func() { // the name flips until the stream has seen it do so
		for _, line := range strings.Split(strings.Repeat("no hostname,hostname sw1,", 500), ",") {
			select {
			case <-done:
				return
			case <-time.After(70 * time.Millisecond):
				_, _ = sw.Exec("configure", line)
			}
		}
	}()
	updates, ending, err := client.Subscribe(t.Context(), subscription)
	done <- struct{}{}
	must(t, err)
	for i := range updates {
		updates[i].Time = time.Time{}
	}
	if diff := cmp.Diff([]drivers.Update{{Path: path, Value: "sw1"}, {Path: path, Deleted: true}}, updates); diff != "" || ending != drivers.OutOfCount {
		t.Errorf("it ended by %s: %s", ending, diff)
	}

	subscription.Paths, subscription.MaxUpdates, subscription.MaxBytes = []string{"/interfaces"}, 1000, 500
	if updates, ending, err = client.Subscribe(t.Context(), subscription); ending != drivers.OutOfBytes || len(updates) == 0 || len(updates) > 10 {
		t.Errorf("%d updates, and then %s, %v", len(updates), ending, err)
	}
}

func TestTheRouteIsTaken(t *testing.T) {
	_, server := serve(t)
	target := "127.0.0.1:" + strconv.Itoa(server.Port())
	config, fingerprint := hoptest.SSHConfig(t)
	jump := hoptest.JumpHost(t, config, target)
	client := connect(t, "admin", "port", server.Port(), "plaintext", true,
		"jump_host", hoptest.User+"@"+jump.Address, "jump_password", hoptest.Password, "jump_fingerprint", fingerprint)
	if output, err := client.Show(t.Context(), "show hostname", drivers.JSON); !strings.Contains(output, `"sw1"`) {
		t.Errorf("%q, %v", output, err)
	}
	client = connect(t, "admin", "port", server.Port(), "plaintext", true,
		"jump_host", hoptest.User+"@"+jump.Address, "jump_password", "wrong", "jump_fingerprint", fingerprint)
	if _, err := client.Capabilities(t.Context()); !errors.Is(err, drivers.ErrLogin) || server.Connections() != 1 {
		t.Errorf("a jump host that refuses us is not gone round: %v", err)
	}
}

func TestWildcardsDoNotHideTheRoot(t *testing.T) {
	client := connect(t, "admin", "plaintext", true) // which dials nothing
	for path, phrase := range map[string]string{"/*": "the root", "/...": "the root", "openconfig:/*/*": "the root", "/*/ntp": ""} {
		hoptest.Expect(t, client.Check([]drivers.SetOp{{Operation: drivers.DeletePath, Path: path}}), phrase)
	}
}
