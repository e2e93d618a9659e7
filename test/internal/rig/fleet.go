package rig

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

	"goproxy/internal/cli"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/program"
	"goproxy/internal/testkit"
)

// Lines of configuration, and the token that API gives the write role.
const (
	Settings = "state_dir: state\nlock_dir: locks\n"
	Token    = "0123456789abcdef"
	API      = "api: {listen: '127.0.0.1:0', tokens: {ci: {token: " + Token + ", role: write}}}\n"
)

// Fleet is a site with the switches sw1 to swN, whose highstate is one VLAN.
type Fleet struct {
	Site
	Switches []*eos.Switch
	Servers  []*lab.Server
}

// NewFleet marks the test as parallel, and starts count switches.
func NewFleet(t *testing.T, count int) *Fleet {
	t.Helper()
	t.Parallel()
	return BuildFleet(t, count)
}

// BuildFleet is [NewFleet] for a test that is not to be marked.
func BuildFleet(t *testing.T, count int) *Fleet {
	t.Helper()
	s := &Fleet{Site: Site{T: t, Dir: t.TempDir()}}
	top := "base:\n"
	for i := range count {
		id := fmt.Sprint("sw", i+1)
		sw, server := Serve(t, eos.Options{Name: id}, nil)
		s.Switches, s.Servers = append(s.Switches, sw), append(s.Servers, server)
		top += fmt.Sprintf("  %s: [%[1]s]\n", id)
		s.SetLogin(i, "")
	}
	s.Write("goproxy.yml", Settings)
	s.Write("pillar/top.sls", top)
	s.Write("salt/top.sls", "base: {'*': [vlan]}\n")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan 10]}\n")
	return s
}

// SetLogin writes the login of Switches[i], with more entries.
func (s *Fleet) SetLogin(i int, more string) {
	s.Write(fmt.Sprintf("pillar/sw%d.sls", i+1), login(s.Servers[i].Port(), more))
}

// Printed is how a command ended.
type Printed struct {
	Code           int
	Stdout, Stderr string
}

// RunIn runs a command in this process, with no other environment than env.
func RunIn(t *testing.T, env map[string]string, words ...string) Printed {
	return run(t, func(name string) string { return env[name] }, words)
}

func run(t *testing.T, getenv func(string) string, words []string) Printed {
	var stdout, stderr bytes.Buffer
	code := cli.Main(t.Context(), program.New("devel"), cli.Process{Args: words, Stdout: &stdout, Stderr: &stderr, Getenv: getenv})
	return Printed{code, stdout.String(), stderr.String()}
}

// Do runs a command on the site's configuration.
func (s *Fleet) Do(words ...string) Printed {
	return RunIn(s.T, nil, append(words, "-c", s.Dir)...)
}

// Has reports whether the command exited with code, and printed a match of pattern.
func (p Printed) Has(code int, pattern string) bool {
	return p.Code == code && regexp.MustCompile(pattern).MatchString(p.Stdout+p.Stderr)
}

// Expect ends the test unless a command gives what [Printed.Has] asks for.
func (s *Fleet) Expect(code int, pattern string, words ...string) Printed {
	s.T.Helper()
	got := s.Do(words...)
	if !got.Has(code, pattern) {
		s.T.Fatalf("%v\n got %+v\nwant exit %d with %s", words, got, code, pattern)
	}
	return got
}

// Await repeats a command until it gives what [Printed.Has] asks for.
func (s *Fleet) Await(code int, pattern string, words ...string) {
	s.T.Helper()
	var got Printed
	testkit.WaitFor(s.T, func() bool { got = s.Do(words...); return got.Has(code, pattern) }, func() any { return got })
}

// HoldCommit has sw1 keep its next commit waiting until release is called.
func (s *Fleet) HoldCommit() (arrived <-chan struct{}, release func()) {
	held := NewGate(s.T)
	s.Switches[0].Inject(func(request fault.Request) fault.Fault {
		if slices.ContainsFunc(request.Commands, func(command string) bool { return strings.HasSuffix(command, "commit") }) {
			held.Wait()
		}
		return fault.Fault{}
	})
	return held.Arrived, held.Release
}

// Daemon is a goproxy process, and all that it has printed.
type Daemon struct {
	T       *testing.T
	Command *exec.Cmd
	mu      sync.Mutex
	output  bytes.Buffer
}

func (d *Daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

func (d *Daemon) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.String()
}

// Spawn starts a command as a process, which ends with the test.
func (s *Fleet) Spawn(words ...string) *Daemon {
	s.T.Helper()
	d := &Daemon{T: s.T, Command: exec.CommandContext(s.T.Context(), "goproxy", append(words, "-c", s.Dir)...)}
	d.Command.Stdout, d.Command.Stderr = d, d
	testkit.Must(s.T, d.Command.Start())
	s.T.Cleanup(func() { _ = d.Command.Wait() })
	return d
}

// Run starts a daemon, and waits until it has reached a device.
func (s *Fleet) Run(flags ...string) *Daemon {
	s.T.Helper()
	d := s.Spawn(append([]string{"run"}, flags...)...)
	d.Await("goproxy ready")
	d.Await(`state"?[=:]"?up`)
	return d
}

// Await waits for some output, and returns the last group of the pattern.
func (d *Daemon) Await(pattern string) string {
	d.T.Helper()
	var found []string
	testkit.WaitFor(d.T, func() bool { found = regexp.MustCompile(pattern).FindStringSubmatch(d.String()); return found != nil }, func() any { return d })
	return found[len(found)-1]
}

// Signal sends the process a signal.
func (d *Daemon) Signal(signal os.Signal) {
	d.T.Helper()
	testkit.Must(d.T, d.Command.Process.Signal(signal))
}

// Stop sends SIGTERM, and requires a clean exit.
func (d *Daemon) Stop() {
	d.T.Helper()
	d.Signal(syscall.SIGTERM)
	testkit.Must(d.T, d.Command.Wait())
}

// Kill sends SIGKILL, and waits for the exit.
func (d *Daemon) Kill() {
	d.T.Helper()
	d.Signal(os.Kill)
	_ = d.Command.Wait() // it has been killed
}
