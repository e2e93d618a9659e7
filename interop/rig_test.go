//go:build interop

package interop

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/examples"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/interop/internal/harness"
)

// A rig is what all cases share, one at a time: Salt, goproxy, the folder that both read, and a port for each id.
// The switch behind the ports changes, so both sides see the same pillar and no proxy has to restart.
type rig struct {
	inUse   sync.Mutex
	tree    string
	salt    *salt
	goproxy *goproxy
	servers map[string]*lab.Server
	plugged atomic.Pointer[eos.Switch]
}

func newRig(t *testing.T) (_ *rig, err error) {
	ctx := harness.Lifetime(t)
	r := &rig{tree: t.TempDir(), servers: map[string]*lab.Server{}}
	// Three switches are the smallest example fabric that has both spines and a leaf.
	for _, id := range []string{"sw1", "sw2", "sw3"} {
		server, err := lab.Serve(r, nil)
		if err != nil {
			return nil, err
		}
		t.Cleanup(func() { server.Close() })
		r.servers[id] = server
	}
	r.salt = startSalt(ctx, t, r.tree)
	r.goproxy, err = buildGoproxy(ctx, t, r.tree)
	return r, err
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.plugged.Load().ServeHTTP(w, request)
}

// install makes the files in dir the tree, and adds the defaults that they lack.
func (r *rig) install(dir string) error {
	if err := os.RemoveAll(r.tree); err != nil {
		return err
	}
	for _, source := range []string{dir, "testdata/defaults"} {
		if _, err := examples.Write(r.tree, os.DirFS(source)); err != nil {
			return err
		}
	}
	ports := harness.Settings{}
	for id, server := range r.servers {
		ports[id] = server.Port()
	}
	return errors.Join(
		ports.Write(filepath.Join(r.tree, "pillar", "ports.json")),
		harness.Settings{"transport": "http", "ports": ports}.Write(filepath.Join(r.tree, "pillar", "lab.json")),
	)
}

// A runner is Salt or goproxy.
type runner interface {
	run(device string, command []string) (harness.Answer, error)
}

// A side is a runner with a switch of its own.
type side struct {
	runner
	device *eos.Switch
}

// A job is one command on one side, and what it cost.
type job struct {
	harness.Answer
	requests, connections int
	duration              time.Duration
}

func (r *rig) measure(s side, device string, command []string) (job, error) {
	r.plugged.Store(s.device)
	requests, connections, start := s.device.Requests(), r.servers[device].Connections(), time.Now()
	got, err := s.run(device, command)
	return job{
		Answer:      got,
		requests:    s.device.Requests() - requests,
		connections: r.servers[device].Connections() - connections,
		duration:    time.Since(start).Round(time.Millisecond),
	}, err
}
