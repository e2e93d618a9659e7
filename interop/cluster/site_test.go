//go:build interop

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

const apiToken = "the-token-of-the-api"

// A site is the switches, NATS, and the instances that share them.
type site struct {
	ctx    context.Context
	t      *testing.T // which the processes last for
	binary string
	tree   string
	lab    *lab.Lab
	nats   *natsCluster
	// client is the configuration folder of commands, which reach NATS directly.
	client string
	ledger ledger
	// settled is how the devices were last shared between all instances.
	settled owners

	mu        sync.Mutex
	instances [3]*instance
}

// An instance is a running "goproxy run".
type instance struct {
	*harness.Process
	relay *relay
	api   string
}

func newSite(t *testing.T) *site {
	s := &site{ctx: harness.Lifetime(t), t: t, tree: t.TempDir()}
	var err error
	s.binary = harness.BuildGoproxy(s.ctx, t)
	s.lab, err = lab.Start(s.ctx, lab.Options{Dir: s.tree, Count: switches})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.lab.Close()) })
	s.ledger.watch(s.lab)
	testkit.Must(t, os.WriteFile(filepath.Join(s.tree, "salt", "mark.sls"), []byte(markState), 0o644))
	testkit.Must(t, os.WriteFile(filepath.Join(s.tree, "salt", "mark.jinja"), []byte(markTemplate), 0o644))
	s.nats = startNATS(s.ctx, t)
	s.client = s.configure(s.nats.addresses, nil)
	return s
}

// configure writes a configuration folder with a state folder of its own, as on a machine of its own.
func (s *site) configure(nats []string, more harness.Settings) string {
	dir := s.t.TempDir()
	testkit.Must(s.t, harness.Settings{
		"file_roots":   harness.Settings{"base": []string{filepath.Join(s.tree, "salt")}},
		"pillar_roots": harness.Settings{"base": []string{filepath.Join(s.tree, "pillar")}},
		"state_dir":    filepath.Join(dir, "state"),
		"cluster": harness.Settings{
			"nats": urlsOf(nats), "user": natsUser, "password": natsPassword, "ca_file": s.nats.caFile,
			"key": "the-key-that-the-instances-share",
		},
	}.With(more).Write(filepath.Join(dir, "goproxy.yml")))
	return dir
}

// start starts an instance, in the place of any earlier one of that number.
func (s *site) start(t *testing.T, number int) {
	in := &instance{relay: startRelay(s.ctx, t, s.nats.addresses), api: freeAddresses(t, 1)[0]}
	dir := s.configure(in.relay.addresses, harness.Settings{"api": harness.Settings{
		"listen": in.api, "tokens": harness.Settings{"test": harness.Settings{"token": apiToken, "role": "write"}},
	}})
	var err error
	in.Process, err = harness.Start(s.ctx, s.t, s.binary, "run", "-c", dir, "--log-level", "warning")
	testkit.Must(t, err)
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Log(in.Explain(fmt.Errorf("instance %d, process %d", number, in.PID())))
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instances[number] = in
}

func (s *site) instance(number int) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.instances[number]
}

// goproxy runs a command and decodes its output. The exit code only repeats what that says.
func (s *site) goproxy(output any, args ...string) error {
	ctx, cancel := context.WithTimeout(s.ctx, harness.Timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := harness.Command(ctx, s.binary, append(args, "-c", s.client, "--out", "json")...)
	cmd.Stderr = &stderr
	stdout, exit := cmd.Output()
	if err := json.Unmarshal(stdout, output); err != nil {
		return fmt.Errorf("goproxy %s: %w, %w: %s", strings.Join(args, " "), exit, err, &stderr)
	}
	return nil
}

// owners is what "goproxy status" says of each device.
type owners map[string]struct {
	Owner string
	Epoch uint64
}

func (s *site) owners() (o owners, err error) {
	if err = s.goproxy(&o, "status"); err == nil {
		s.ledger.sawOwners(o)
	}
	return o, err
}

// of returns an instance's devices. An owner's name is HOST/PID/RANDOM.
func (o owners) of(in *instance) (ids []string) {
	for id, device := range o {
		if strings.Contains(device.Owner, fmt.Sprintf("/%d/", in.PID())) {
			ids = append(ids, id)
		}
	}
	return ids
}

// ownedBy returns an error unless these instances have all devices between them.
func (o owners) ownedBy(instances ...*instance) error {
	owned := 0
	for _, in := range instances {
		owned += len(o.of(in))
	}
	if owned != switches {
		return fmt.Errorf("%d of %d devices have a live owner", owned, switches)
	}
	return nil
}

// movedSince returns the devices that have changed hands.
func (o owners) movedSince(before owners) (ids []string) {
	for id, device := range o {
		if device.Owner != before[id].Owner {
			ids = append(ids, id)
		}
	}
	return ids
}

// memory returns the instance's resident memory and its peak, where the system tells.
func (in *instance) memory() string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", in.PID()))
	if err != nil {
		return "memory unknown"
	}
	return strings.Join(strings.Fields(strings.Join(regexp.MustCompile(`Vm(RSS|HWM):.*`).FindAllString(string(status), -1), ", ")), " ")
}
