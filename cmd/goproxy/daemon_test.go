package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"goproxy/internal/cli"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

const (
	heldSettings = "state_dir: state\nlock_dir: locks\n"
	heldToken    = "0123456789abcdef"
	heldAPI      = "api: {listen: '127.0.0.1:0', tokens: {ci: {token: " + heldToken + ", role: write}}}\n"
)

// heldSite is a site with the switches sw1 to swN, whose highstate is one VLAN.
type heldSite struct {
	site
	switches []*eos.Switch
	servers  []*lab.Server
}

func newHeldSite(t *testing.T, count int) *heldSite {
	t.Helper()
	t.Parallel()
	return buildHeldSite(t, count)
}

func buildHeldSite(t *testing.T, count int) *heldSite {
	t.Helper()
	s := &heldSite{site: site{t: t, dir: t.TempDir()}}
	top := "base:\n"
	for i := range count {
		id := fmt.Sprint("sw", i+1)
		sw, err := eos.New(eos.Options{Name: id})
		must(t, err)
		server, err := lab.Serve(sw, nil)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		s.switches, s.servers = append(s.switches, sw), append(s.servers, server)
		top += fmt.Sprintf("  %s: [%[1]s]\n", id)
		s.setLogin(i, "")
	}
	s.write("goproxy.yml", heldSettings)
	s.write("pillar/top.sls", top)
	s.write("salt/top.sls", "base: {'*': [vlan]}\n")
	s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 10]}\n")
	return s
}

func (s *heldSite) setLogin(i int, more string) {
	s.write(fmt.Sprintf("pillar/sw%d.sls", i+1), fmt.Sprintf("proxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, "+
		"optional_args: {transport: http, port: %d}, %s}\n", s.servers[i].Port(), more))
}

// printed is how a command ended.
type printed struct {
	Code           int
	Stdout, Stderr string
}

func runIn(t *testing.T, env map[string]string, words ...string) printed {
	var stdout, stderr bytes.Buffer
	getenv := func(name string) string { return env[name] }
	code := cli.Main(t.Context(), program(), cli.Process{Args: words, Stdout: &stdout, Stderr: &stderr, Getenv: getenv})
	return printed{code, stdout.String(), stderr.String()}
}

func (s *heldSite) do(words ...string) printed {
	return runIn(s.t, nil, append(words, "-c", s.dir)...)
}

func (p printed) has(code int, pattern string) bool {
	return p.Code == code && regexp.MustCompile(pattern).MatchString(p.Stdout+p.Stderr)
}

func (s *heldSite) expect(code int, pattern string, words ...string) printed {
	s.t.Helper()
	got := s.do(words...)
	if !got.has(code, pattern) {
		s.t.Fatalf("%v\n got %+v\nwant exit %d with %s", words, got, code, pattern)
	}
	return got
}

func (s *heldSite) await(code int, pattern string, words ...string) {
	s.t.Helper()
	var got printed
	waitFor(s.t, func() bool { got = s.do(words...); return got.has(code, pattern) }, func() any { return got })
}

func waitFor(t *testing.T, holds func() bool, instead func() any) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting, with %+v", instead())
		}
	}
}

// holdCommit has sw1 keep its next commit waiting until release is called.
func (s *heldSite) holdCommit() (arrived <-chan struct{}, release func()) {
	held := newGate(s.t)
	s.switches[0].Inject(func(request eos.Request) eos.Fault {
		if slices.ContainsFunc(request.Commands, func(command string) bool { return strings.HasSuffix(command, "commit") }) {
			held.wait()
		}
		return eos.Fault{}
	})
	return held.arrived, held.release
}

// daemon is a goproxy process, and all that it has printed.
type daemon struct {
	t       *testing.T
	command *exec.Cmd
	mu      sync.Mutex
	output  bytes.Buffer
}

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

func (d *daemon) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.String()
}

func (s *heldSite) spawn(words ...string) *daemon {
	s.t.Helper()
	d := &daemon{t: s.t, command: exec.CommandContext(s.t.Context(), "goproxy", append(words, "-c", s.dir)...)}
	d.command.Stdout, d.command.Stderr = d, d
	must(s.t, d.command.Start())
	s.t.Cleanup(func() { _ = d.command.Wait() })
	return d
}

// run starts a long-lived proxy, and waits until it has reached a device.
func (s *heldSite) run(flags ...string) *daemon {
	s.t.Helper()
	d := s.spawn(append([]string{"run"}, flags...)...)
	d.await("goproxy ready")
	d.await(`state"?[=:]"?up`)
	return d
}

// await waits for some output, and returns the last group of the pattern.
func (d *daemon) await(pattern string) string {
	d.t.Helper()
	var found []string
	waitFor(d.t, func() bool { found = regexp.MustCompile(pattern).FindStringSubmatch(d.String()); return found != nil }, func() any { return d })
	return found[len(found)-1]
}

func (d *daemon) signal(signal os.Signal) {
	d.t.Helper()
	must(d.t, d.command.Process.Signal(signal))
}

func (d *daemon) stop() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	must(d.t, d.command.Wait())
}
