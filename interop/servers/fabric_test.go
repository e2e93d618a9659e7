//go:build interop

package servers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A fabric is a lab of EOS switches, and the folder with its tree.
type fabric struct {
	*lab.Lab
	Ports       map[string]int
	Fingerprint string

	ctx context.Context
	t   *testing.T
	dir string
}

func startFabric(t *testing.T, count int, transport string) *fabric {
	t.Helper()
	f := &fabric{ctx: harness.Lifetime(t), t: t, dir: t.TempDir()}
	var err error
	f.Lab, err = lab.Start(f.ctx, lab.Options{Dir: f.dir, Count: count, Transport: transport})
	testkit.Must(t, err)
	t.Cleanup(func() { f.Close() })
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, filepath.Join(f.dir, "pillar/lab.json"))), f))
	return f
}

// write puts a file into the tree's folder, and returns its path.
func (f *fabric) write(name, text string) string {
	path := filepath.Join(f.dir, name)
	testkit.WriteFile(f.t, path, text)
	return path
}

// logInWith replaces the optional_args of all switches. They may use lab.json as "lab".
func (f *fabric) logInWith(args string) {
	f.write("pillar/proxy.sls", fmt.Sprintf(`{%% import_json "lab.json" as lab %%}
proxy: {proxytype: napalm, driver: eos, host: 127.0.0.1, username: admin, password: admin, optional_args: { %s } }`, args))
}

// try runs the binary on the tree, and returns all that it prints.
func (f *fabric) try(args ...string) (string, error) {
	out, err := harness.Command(f.ctx, goproxyBinary(f.t), append(args, "-c", f.dir)...).CombinedOutput()
	return string(out), err
}

func (f *fabric) run(args ...string) string {
	f.t.Helper()
	out, err := f.try(args...)
	if err != nil {
		f.t.Fatalf("goproxy %q: %v\n%s", args, err, out)
	}
	return out
}

// fails requires a failure with certain words.
func (f *fabric) fails(want string, args ...string) {
	f.t.Helper()
	if out, err := f.try(args...); err == nil || !strings.Contains(out, want) {
		f.t.Errorf("goproxy %q gave %v, want a failure with %q:\n%s", args, err, want, out)
	}
}

// serve starts a server, and returns once it listens.
func (f *fabric) serve(port int, command ...string) *harness.Process {
	f.t.Helper()
	server, err := harness.Start(f.ctx, f.t, command[0], command[1:]...)
	testkit.Must(f.t, err)
	f.t.Cleanup(func() {
		if f.t.Failed() {
			f.t.Log(server.Explain(errors.New("the test failed")))
		}
	})
	testkit.Must(f.t, harness.Await(f.ctx, func() error {
		if err := server.Exited(); err != nil {
			return err
		}
		conn, err := net.Dial("tcp4", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			conn.Close()
		}
		return err
	}))
	return server
}

// wantVLAN requires that the switch has a VLAN, in the running and the startup config, or in neither, and no session left.
func wantVLAN(t *testing.T, sw *eos.Switch, id int, want bool) {
	t.Helper()
	line := fmt.Sprintf("\nvlan %d\n", id)
	running, saved := strings.Contains(sw.Running(), line), strings.Contains(sw.Startup(), line)
	if running != want || saved != want || len(sw.Pending()) > 0 || sw.Timer() != "" {
		t.Errorf("VLAN %d: running %t and saved %t, want %t; pending %q, timer %q", id, running, saved, want, sw.Pending(), sw.Timer())
	}
}

func loadOnSw1(text string) []string {
	return []string{"call", "--device", "sw1", "net.load_config", "text=" + text}
}
