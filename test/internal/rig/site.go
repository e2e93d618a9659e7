// Package rig runs the whole program against simulated switches, for the tests under test/.
package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/program"
	"goproxy/internal/testkit"
)

// QuietVariable sets how long a tree must lie unchanged before it is read.
const QuietVariable = "GOPROXY_OPT_TREE_QUIET_SECONDS"

// ConfirmWaitVariable sets how long a risky change runs before it is confirmed.
const ConfirmWaitVariable = "GOPROXY_OPT_CONFIRM_WAIT_SECONDS"

// Main runs a package's tests, with the test binary on the PATH as goproxy and as each of more commands.
func Main(m *testing.M, more map[string]func()) {
	// A race build otherwise lingers for a second as it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	// Tests write a tree and run at once. Those of the quiet period, and so their children, set their own.
	os.Setenv(QuietVariable, cmp.Or(os.Getenv(QuietVariable), "0"))
	os.Setenv(ConfirmWaitVariable, cmp.Or(os.Getenv(ConfirmWaitVariable), "0"))
	// The tests' folders go in memory where Linux offers that: waits for the disk would take a third of their time.
	if _, err := os.Stat("/dev/shm"); err == nil && os.Getenv("GOTMPDIR") == "" {
		os.Setenv("GOTMPDIR", "/dev/shm")
	}
	commands := map[string]func(){"goproxy": func() { program.Main("devel") }}
	maps.Copy(commands, more)
	testscript.Main(m, commands)
}

// Site is a configuration folder whose device sw1 is a simulated switch.
type Site struct {
	T   *testing.T
	Dir string
}

// Serve starts a switch, behind wrap if that is not nil, and returns it with its server.
func Serve(t *testing.T, options eos.Options, wrap func(http.Handler) http.Handler) (*eos.Switch, *lab.Server) {
	t.Helper()
	options.Name = cmp.Or(options.Name, "sw1")
	sw, err := eos.New(options)
	testkit.Must(t, err)
	var handler http.Handler = sw
	if wrap != nil {
		handler = wrap(sw)
	}
	server, err := lab.Serve(handler, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { server.Close() })
	return sw, server
}

// NewSite returns a site whose login leads to a loopback port, with a timeout in seconds.
func NewSite(t *testing.T, port int, timeout float64) Site {
	t.Helper()
	s := Site{T: t, Dir: t.TempDir()}
	s.Write("goproxy.yml", Settings)
	s.Write("pillar/top.sls", "base: {sw1: [proxy]}\n")
	s.Login(port, timeout)
	return s
}

// Login writes sw1's login anew.
func (s Site) Login(port int, timeout float64) {
	s.Write("pillar/proxy.sls", login(port, fmt.Sprintf("timeout: %g", timeout)))
}

// login returns the pillar that leads to a switch on a loopback port, with more entries.
func login(port int, more string) string {
	return fmt.Sprintf("proxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, "+
		"optional_args: {transport: http, port: %d}, %s}\n", port, more)
}

// Write writes a file of the site, and any folders that it needs.
func (s Site) Write(name, text string) { testkit.WriteFile(s.T, filepath.Join(s.Dir, name), text) }

// Args returns the command line of a call on sw1.
func (s Site) Args(words []string) []string {
	return append([]string{"call", "-c", s.Dir, "--device", "sw1", "--out", "json"}, words...)
}

// Command returns a call as a process of its own.
func (s Site) Command(words ...string) *exec.Cmd {
	return exec.CommandContext(s.T.Context(), "goproxy", s.Args(words)...)
}

// Invoke makes a call in this process, as a fresh command would.
func (s Site) Invoke(words ...string) Printed { return run(s.T, os.Getenv, s.Args(words)) }

// Call is [Site.Invoke] for a net function.
func (s Site) Call(words ...string) Reply {
	got := s.Invoke(words...)
	return ParseReply(got.Code, []byte(got.Stdout), got.Stderr)
}

// Reply is what a call to a net function said.
type Reply struct {
	Code     int
	Said     string
	Comment  string `json:"comment"`
	Diff     string `json:"diff"`
	CommitID string `json:"commit_id"`
}

// ParseReply reads what a call has printed as JSON.
func ParseReply(code int, stdout []byte, stderr string) Reply {
	var all map[string]Reply
	_ = json.Unmarshal(stdout, &all) // an error is text, and is in Said
	r := all["sw1"]
	r.Code, r.Said = code, string(stdout)+stderr
	return r
}

// AtOnce runs subtests that mostly wait, many more at a time than t.Parallel would.
type AtOnce struct {
	t     *testing.T
	group sync.WaitGroup
	slots chan struct{}
}

// NewAtOnce returns a runner for up to limit subtests at a time.
func NewAtOnce(t *testing.T, limit int) *AtOnce {
	return &AtOnce{t: t, slots: make(chan struct{}, limit)}
}

// Run starts a subtest, once there is room for it.
func (a *AtOnce) Run(name string, test func(*testing.T)) {
	a.slots <- struct{}{}
	a.group.Go(func() {
		defer func() { <-a.slots }()
		a.t.Run(name, test)
	})
}

// Sample is [AtOnce.Run] for one trial of a sweep. With -short, a fixed third of them run.
func (a *AtOnce) Sample(name string, test func(*testing.T)) {
	if !testing.Short() || crc32.ChecksumIEEE([]byte(a.t.Name()+name))%3 == 0 {
		a.Run(name, test)
	}
}

// Wait returns when every subtest has ended.
func (a *AtOnce) Wait() { a.group.Wait() }

const (
	// ShortTimeout is how long a hung request holds a test up, in seconds.
	ShortTimeout = 4
	// LongTimeout is for requests that must not time out.
	LongTimeout = 60
	// Factory is a small EOS config with a user and eAPI.
	Factory = `hostname sw1
username admin privilege 15 role network-admin secret sha512 $6$mock$admin
interface Ethernet1
   description old
interface Management1
   ip address 192.0.2.10/24
management api http-commands
   protocol http
   no shutdown
`
)

// Share returns a runner for the subtests of t, which count towards the same limit.
func (a *AtOnce) Share(t *testing.T) *AtOnce { return &AtOnce{t: t, slots: a.slots} }
