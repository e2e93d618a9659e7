package sshcli_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/internal/sshcli"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// rig is a switch on a port, and a login that reaches it.
type rig struct {
	*eos.Switch
	t      *testing.T
	server *lab.Server
	login  drivers.Login
}

func newRig(t *testing.T, options eos.Options, args ...any) *rig {
	options.Name, options.Password = "sw1", hoptest.Password
	sw, err := eos.New(options)
	testkit.Must(t, err)
	server, err := lab.ServeSSH(sw)
	testkit.Must(t, err)
	t.Cleanup(func() { server.Close() })
	return &rig{sw, t, server, drivers.Login{
		Host: "127.0.0.1", Username: "admin", Password: hoptest.Password, Timeout: time.Minute,
		Options: value.NewDict(append([]any{"port", server.Port(), "fingerprint", server.Fingerprint()}, args...)...),
	}}
}

func (r *rig) client() *sshcli.Client {
	client, err := sshcli.New(sshcli.EOS(), r.login, &dial.Pool{})
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { client.Close() })
	return client
}

func (r *rig) exec(commands ...string) {
	_, err := r.Exec(commands...)
	testkit.Must(r.t, err)
}

func run(ctx context.Context, client *sshcli.Client, lines ...string) ([]string, error) {
	var commands []drivers.Command
	for _, line := range lines {
		commands = append(commands, drivers.Command{Text: line})
	}
	return client.Run(ctx, commands, drivers.Text)
}

// expectHostname runs a batch that must work.
func expectHostname(t *testing.T, client *sshcli.Client, name string) {
	t.Helper()
	outputs, err := run(t.Context(), client, "show hostname")
	if want := fmt.Sprintf("Hostname: %s\nFQDN:     %[1]s\n", name); err != nil || outputs[0] != want {
		t.Errorf("got %q, %v; want %q", outputs, err, want)
	}
}

func TestRunStopsAtTheFirstRefusal(t *testing.T) {
	r := newRig(t, eos.Options{})
	client := r.client()
	outputs, err := run(t.Context(), client, "configure session a", "vlan 10", "frobnicate", "commit")
	rejection, ok := errors.AsType[*drivers.Rejection](err)
	if !ok || rejection.Command.Text != "frobnicate" || !strings.HasPrefix(rejection.Reason, "Invalid input") || len(outputs) != 2 {
		t.Errorf("got %q, %v", outputs, err)
	}
	// Only in the session would this be valid.
	_, err = run(t.Context(), client, "commit")
	hoptest.Expect(t, err, "Invalid input")
	if r.Commits() != 0 || r.server.Connections() != 1 {
		t.Errorf("%d commits over %d connections", r.Commits(), r.server.Connections())
	}
}

func TestOutputIsThatOfTheConsole(t *testing.T) {
	r := newRig(t, eos.Options{})
	text := "sw1>\nPassword: \nsw1#\n% trailing space \n\n\tEnter it. Type 'EOF' on its own line?"
	r.exec("configure", "vlan 1-1200", "banner login", text, "EOF")
	client := r.client()
	_, err := client.Run(t.Context(), []drivers.Command{
		{Text: "configure"}, {Text: "banner motd", Body: text, HasBody: true}, {Text: "interface Ethernet1"}, {Text: "description a\tb?"},
	}, drivers.Text)
	testkit.Must(t, errors.Join(err, client.Close()))
	want, _ := r.Exec("show running-config", "show vlan")
	got, err := run(t.Context(), client, "show running-config", "show vlan")
	testkit.Must(t, err)
	if diff := cmp.Diff(want, strings.Join(got, "")); diff != "" || strings.Count(want, text) != 2 || !strings.Contains(want, "description a\tb?") {
		t.Errorf("%s\n%s", diff, r.Running())
	}
}

func TestModels(t *testing.T) {
	commands := []drivers.Command{{Text: "show hostname"}, {Text: "write memory"}, {Text: "show running-config diffs"}}
	got, err := newRig(t, eos.Options{}).client().Run(t.Context(), commands, drivers.JSON)
	hoptest.Expect(t, err, "unconverted command")
	want := []string{"{\n    \"fqdn\": \"sw1\",\n    \"hostname\": \"sw1\"\n}\n", `{"messages":["Copy completed successfully."]}`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHostnameMayChange(t *testing.T) {
	r := newRig(t, eos.Options{})
	client := r.client()
	_, err := run(t.Context(), client, "configure session a", "hostname ours", "end", "configure session a commit")
	testkit.Must(t, err)
	expectHostname(t, client, "ours")
	r.exec("configure", "hostname theirs.example")
	expectHostname(t, client, "theirs.example")
	if r.server.Connections() != 1 {
		t.Errorf("%d connections", r.server.Connections())
	}
}

func TestNoBatchAffectsTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, eos.Options{})
	r.exec("configure", "hostname unsaved")
	client := r.client()
	for line, phrase := range map[string]string{
		"configure": "", "disable": "", "term len 2": "", "exit": "closed", "reload": `asks "Proceed with reload? [confirm]"`,
	} {
		_, err := run(t.Context(), client, line)
		hoptest.Expect(t, err, phrase)
		_, err = run(t.Context(), client, "show running-config", "vlan 10")
		hoptest.Expect(t, err, `rejected "vlan 10"`)
		expectHostname(t, client, "unsaved")
	}
}

func TestWhatCannotBeTypedIsNotSent(t *testing.T) {
	r := newRig(t, eos.Options{})
	for phrase, command := range map[string]drivers.Command{
		"longer than the 4000 bytes":            {Text: "description " + strings.Repeat("x", 4000), Line: 7},
		"line 2 of its text holds a control ch": {Text: "banner motd", Body: "a\n\x03reload", HasBody: true, Line: 7},
	} {
		_, err := r.client().Run(t.Context(), []drivers.Command{{Text: "configure"}, command}, drivers.Text)
		hoptest.Expect(t, err, phrase)
		if rejection, ok := errors.AsType[*drivers.Rejection](err); !ok || rejection.Command.Line != 7 || !errors.Is(err, drivers.ErrNotSent) || r.Requests() > 0 {
			t.Errorf("%s: got %#v after %d commands", phrase, err, r.Requests())
		}
	}
}

func TestLogins(t *testing.T) {
	key, signer := hoptest.NewKey(t)
	block, err := ssh.MarshalPrivateKey(key, "")
	testkit.Must(t, err)
	keyFile := hoptest.File(t, string(pem.EncodeToMemory(block)))
	for name, tt := range map[string]struct {
		password, enable string
		args             []any
		phrase           string
	}{
		"a key":              {args: []any{"key_file", keyFile}},
		"a wrong password":   {password: "hunter2-wrong", phrase: "refused for the user 'admin' with password"},
		"enable":             {password: hoptest.Password, enable: "hunter2?", args: []any{"enable_password", "hunter2?"}},
		"netmiko's secret":   {password: hoptest.Password, enable: "hunter2", args: []any{"secret", "hunter2"}},
		"a wrong enable":     {password: hoptest.Password, enable: "x", args: []any{"enable_password", "hunter2"}, phrase: "at 'enable'"},
		"no enable password": {password: hoptest.Password, enable: "x", phrase: "at 'enable'"},
		"force_no_enable":    {password: hoptest.Password, enable: "x", args: []any{"force_no_enable", true}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, eos.Options{EnablePassword: tt.enable}, tt.args...)
			r.exec("configure", "username admin ssh-key "+string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
			r.login.Password = tt.password
			_, err := run(t.Context(), r.client(), "show version")
			hoptest.Expect(t, err, tt.phrase)
			if err != nil && (!errors.Is(err, drivers.ErrLogin) || !errors.Is(err, drivers.ErrNotSent)) {
				t.Errorf("%v should be a refused login, and not sent", err)
			}
		})
	}
}

func TestThroughAJumpHost(t *testing.T) {
	r := newRig(t, eos.Options{})
	config, fingerprint := hoptest.SSHConfig(t)
	jump := hoptest.JumpHost(t, config, fmt.Sprint("127.0.0.1:", r.server.Port()))
	r.login.Options = value.NewDict("port", r.server.Port(), "fingerprint", r.server.Fingerprint(),
		"jump_host", hoptest.User+"@"+jump.Address, "jump_password", hoptest.Password, "jump_fingerprint", fingerprint)
	expectHostname(t, r.client(), "sw1")
	if jump.Asked.Load() == nil {
		t.Error("the jump host was not used")
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	r := newRig(t, eos.Options{})
	client := r.client()
	ctx, cancel := context.WithCancel(t.Context())
	r.Inject(func(request fault.Request) fault.Fault {
		if request.Commands[0] != "show clock" {
			return fault.Fault{}
		}
		cancel()
		return fault.Fault{Kind: fault.Hang}
	})
	outputs, err := run(ctx, client, "show version", "show clock")
	if !errors.Is(err, context.Canceled) || errors.Is(err, drivers.ErrNotSent) || outputs != nil {
		t.Errorf("got %q, %v; want an unknown outcome", outputs, err)
	}
	expectHostname(t, client, "sw1")
}

func TestConnectionThatDiedWhileIdleIsReplaced(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(near, far net.Conn){
		"with notice": func(near, _ net.Conn) { near.Close() },
		"silently":    func(_, far net.Conn) { far.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, eos.Options{})
			links := make(chan [2]net.Conn, 2)
			relay := hoptest.Serve(t, func(_ *hoptest.Server, near net.Conn) {
				if far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", r.server.Port())); err == nil {
					defer far.Close()
					links <- [2]net.Conn{near, far}
					go func() { _, _ = io.Copy(near, far) }()
					_, _ = io.Copy(far, near)
					_, _ = io.Copy(io.Discard, near)
				}
			})
			_, port, _ := net.SplitHostPort(relay.Address)
			r.login.Options = value.NewDict("port", port, "fingerprint", r.server.Fingerprint())
			client := r.client()
			expectHostname(t, client, "sw1")
			link := <-links
			kill(link[0], link[1])
			expectHostname(t, client, "sw1")
		})
	}
}

func TestBatchesTakeTurns(t *testing.T) {
	r := newRig(t, eos.Options{})
	client := r.client()
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() { expectHostname(t, client, "sw1") })
	}
	if group.Wait(); r.server.Connections() != 1 {
		t.Errorf("%d connections", r.server.Connections())
	}
}

func TestDroppedSessionsLeakNothing(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/dev/fd")
		testkit.Must(t, err)
		return len(entries)
	}
	newRig(t, eos.Options{}).server.Close() // the runtime's poller keeps its descriptors
	goroutines, before := goleak.IgnoreCurrent(), descriptors()
	r := newRig(t, eos.Options{})
	for range 200 {
		expectHostname(t, r.client(), "sw1")
	}
	testkit.Must(t, r.server.Close())
	goleak.VerifyNone(t, goroutines) // although no client was closed
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors, up from %d", after, before)
	}
}

func TestALineOfASessionIsConfirmedAndItsWarningsAreReported(t *testing.T) {
	r := newRig(t, eos.Options{})
	var heard []string
	ctx := drivers.WithWarnings(t.Context(), func(w drivers.Warning) { heard = append(heard, fmt.Sprint(w.Command.Line, " ", w.Text)) })
	_, err := r.client().Run(ctx, []drivers.Command{
		{Text: "configure session a"}, {Text: "interface Ethernet1", Line: 1}, {Text: "speed forced 25gfull", Line: 2, Depth: 1},
		{Text: "switchport access vlan 77", Line: 3, Depth: 1}, {Text: "commit"},
	}, drivers.Text)
	testkit.Must(t, err)
	if !strings.Contains(r.Running(), "speed forced 25gfull") || len(heard) != 2 ||
		!strings.HasPrefix(heard[0], "2 This command") || !strings.HasPrefix(heard[1], "3 Access VLAN does not exist") {
		t.Errorf("heard %q of\n%s", heard, r.Running())
	}
}

func TestTheTimeoutHoldsForEachLine(t *testing.T) {
	t.Parallel()
	const timeout, lines = 2 * time.Second, 25
	r := newRig(t, eos.Options{})
	r.login.Timeout = timeout
	r.Inject(func(request fault.Request) fault.Fault {
		if request.Commands[0] == "show version" {
			return fault.Fault{Kind: fault.Hang}
		}
		time.Sleep(timeout / (lines - 5))
		return fault.Fault{}
	})
	_, err := run(t.Context(), r.client(), append(slices.Repeat([]string{"show hostname"}, lines), "show version")...)
	hoptest.Expect(t, err, fmt.Sprintf("no answer within 2s, after %d of", lines))
}
