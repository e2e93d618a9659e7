//go:build interop

package master

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"goproxy/examples"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// A site is a master, the tree that it serves, and lab switches.
type site struct {
	ctx    context.Context
	binary string // goproxy's
	tree   string
	master *harness.Master
	bus    *harness.Bus
	ports  map[string]*port
}

func newSite(t *testing.T, binary string, release harness.Release, extra harness.Settings) *site {
	s := &site{ctx: harness.Lifetime(t), binary: binary, tree: t.TempDir(), ports: map[string]*port{}}
	for _, source := range []string{"testdata/tree", "../../testdata/leaf"} {
		_, err := examples.Write(s.tree, os.DirFS(source))
		testkit.Must(t, err)
	}
	s.master = harness.StartMaster(s.ctx, t, release, s.tree, harness.Settings{
		"autosign_file": "autosign",
		"loop_interval": 1, // How often the master looks for a request to rotate its key.
		"reactor":       []harness.Settings{{"lab/loopback": []string{filepath.Join(s.tree, "reactor", "loopback.sls")}}},
	}.With(extra))
	s.autosign(t, "*")
	s.bus = s.master.Listen(s.ctx, t)
	return s
}

// autosign makes the master accept new keys for the ids that match a glob. Others wait for salt-key.
func (s *site) autosign(t *testing.T, glob string) {
	testkit.Must(t, os.WriteFile(filepath.Join(s.master.Dir, "autosign"), []byte(glob+"\n"), 0o600))
}

// stopAutosign lasts until the test ends.
func (s *site) stopAutosign(t *testing.T) {
	s.autosign(t, "nobody")
	t.Cleanup(func() { s.autosign(t, "*") })
}

// A port is where pillar says that a device is. The switch behind it can be replaced, or kept from answering.
type port struct {
	*lab.Server
	device atomic.Pointer[eos.Switch]
	gate   sync.RWMutex
}

func (p *port) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.gate.RLock()
	defer p.gate.RUnlock()
	p.device.Load().ServeHTTP(w, r)
}

// hold makes requests wait until release is called or the test ends.
func (p *port) hold(t *testing.T) (release func()) {
	p.gate.Lock()
	release = sync.OnceFunc(p.gate.Unlock)
	t.Cleanup(release)
	return release
}

// plug gives each device a switch that is fresh from the factory. A device keeps its port until the test ends.
func (s *site) plug(t *testing.T, ids ...string) {
	factory, err := os.ReadFile(filepath.Join(s.tree, "factory.cfg"))
	testkit.Must(t, err)
	numbers := harness.Settings{}
	for _, id := range ids {
		if s.ports[id] == nil {
			p := &port{}
			p.Server, err = lab.Serve(p, nil)
			testkit.Must(t, err)
			s.ports[id] = p
			t.Cleanup(func() {
				p.Close()
				delete(s.ports, id)
			})
		}
		device, err := eos.New(eos.Options{Name: id, Config: string(factory)})
		testkit.Must(t, err)
		s.ports[id].device.Store(device)
	}
	for id, p := range s.ports {
		numbers[id] = p.Port()
	}
	testkit.Must(t, numbers.Write(filepath.Join(s.tree, "pillar", "ports.json")))
	inline, err := json.Marshal(numbers)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(s.tree, "pillar", "login.sls"), fmt.Appendf(nil, loginPillar, inline), 0o644))
}

// loginPillar holds the ports itself, because import_json would cost the master more for each device of a fleet.
const loginPillar = `proxy:
  proxytype: napalm
  driver: eos
  host: 127.0.0.1
  username: admin
  password: admin
  optional_args:
    transport: http
    port: {{ %s.get(grains.id, 0) }}
`

func (s *site) publish(t *testing.T, target string, command ...string) map[string]harness.Return {
	t.Helper()
	returns, err := s.master.Publish(harness.Job{Target: target, Command: command})
	testkit.Must(t, err)
	return returns
}

// call runs a job that must succeed on its one device.
func (s *site) call(t *testing.T, id string, command ...string) harness.Return {
	t.Helper()
	returns := s.publish(t, id, command...)
	wantSuccess(t, returns, id)
	return returns[id]
}

// command runs one of the master's programs, such as salt or salt-key, and returns its output and exit code.
func (s *site) command(t *testing.T, program string, args ...string) (stdout []byte, code int) {
	t.Helper()
	return s.output(t, s.master.Release.Program(program), append([]string{"--config-dir", s.master.Dir}, args...)...)
}

func (s *site) output(t *testing.T, program string, args ...string) (stdout []byte, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, harness.Timeout)
	defer cancel()
	cmd := harness.Command(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) || len(stdout) == 0 {
		t.Fatalf("%s %s printed %q: %v\n%s", filepath.Base(program), strings.Join(args, " "), stdout, err, &stderr)
	}
	return stdout, cmd.ProcessState.ExitCode()
}
