package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/cli"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

// TestMain puts this binary on the PATH as goproxy.
const quietVariable = "GOPROXY_OPT_TREE_QUIET_SECONDS"

func TestMain(m *testing.M) {
	// A race build otherwise lingers for a second as it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	// Tests write a tree and run at once. Those of the quiet period, and so their children, set their own.
	if os.Getenv(quietVariable) == "" {
		os.Setenv(quietVariable, "0")
	}
	testscript.Main(m, map[string]func(){"goproxy": main, "goproxy-storm": storm})
}

// site is a configuration folder whose device sw1 is a simulated switch.
type site struct {
	t   *testing.T
	dir string
}

// serve starts a switch, behind wrap if that is not nil, and returns it with its port.
func serve(t *testing.T, options eos.Options, wrap func(http.Handler) http.Handler) (*eos.Switch, int) {
	t.Helper()
	options.Name = cmp.Or(options.Name, "sw1")
	sw, err := eos.New(options)
	must(t, err)
	var handler http.Handler = sw
	if wrap != nil {
		handler = wrap(sw)
	}
	server, err := lab.Serve(handler, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	return sw, server.Port()
}

func newSite(t *testing.T, port int, timeout float64) site {
	t.Helper()
	s := site{t: t, dir: t.TempDir()}
	s.write("goproxy.yml", "state_dir: state\nlock_dir: locks\n")
	s.write("pillar/top.sls", "base: {sw1: [proxy]}\n")
	s.login(port, timeout)
	return s
}

func (s site) login(port int, timeout float64) {
	s.write("pillar/proxy.sls", fmt.Sprintf(`proxy:
  driver: eos
  host: 127.0.0.1
  username: admin
  password: admin
  timeout: %g
  optional_args: {transport: http, port: %d}
`, timeout, port))
}

func (s site) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

func (s site) args(words []string) []string {
	return append([]string{"call", "-c", s.dir, "--device", "sw1", "--out", "json"}, words...)
}

// command returns a call as a process of its own.
func (s site) command(words ...string) *exec.Cmd {
	return exec.CommandContext(s.t.Context(), "goproxy", s.args(words)...)
}

// call makes a call in this process, as a fresh command would.
func (s site) call(words ...string) reply {
	var stdout, stderr bytes.Buffer
	code := cli.Main(s.t.Context(), program(), cli.Process{Args: s.args(words), Stdout: &stdout, Stderr: &stderr, Getenv: os.Getenv})
	return parseReply(code, stdout.Bytes(), stderr.String())
}

// reply is what a call to a net function said.
type reply struct {
	code     int
	said     string
	Comment  string `json:"comment"`
	Diff     string `json:"diff"`
	CommitID string `json:"commit_id"`
}

func parseReply(code int, stdout []byte, stderr string) reply {
	var all map[string]reply
	_ = json.Unmarshal(stdout, &all) // an error is text, and is in said
	r := all["sw1"]
	r.code, r.said = code, string(stdout)+stderr
	return r
}

func (r reply) isUnknown() bool { return strings.Contains(r.Comment, "the outcome is unknown") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// atOnce runs subtests that mostly wait, many more at a time than t.Parallel would.
type atOnce struct {
	t     *testing.T
	group sync.WaitGroup
	slots chan struct{}
}

func newAtOnce(t *testing.T, limit int) *atOnce {
	return &atOnce{t: t, slots: make(chan struct{}, limit)}
}

func (a *atOnce) run(name string, test func(*testing.T)) {
	a.slots <- struct{}{}
	a.group.Go(func() {
		defer func() { <-a.slots }()
		a.t.Run(name, test)
	})
}

func (a *atOnce) wait() { a.group.Wait() }
