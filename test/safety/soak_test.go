package safety

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	service "goproxy/internal/daemon"
	"goproxy/internal/fleet"
	"goproxy/internal/job"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/proxy"
	"goproxy/test/internal/rig"
)

const (
	soakJobs, soakWarmUp = 10_000, 2_000
	soakWorkers          = 12

	// The devices are numbered in this order. The transient ones come and go with reloads.
	steadyDevices, flappingDevices, transientDevices = 24, 8, 4

	jobsPerHighstate = 29 // the rest are pings; a prime, so that every device gets both
	jobsPerUpset     = 50
	upsetsPerReload  = 4
	// versions of each file come round again, or the cache of templates would still be filling at the end.
	versions = 5

	// heapSlack comes to 32 bytes for each job after the warm-up.
	heapSlack = 256_000
)

// soak is a long-lived proxy whose devices, files and configuration keep changing.
type soak struct {
	rig.Site
	service  *service.Service
	switches [steadyDevices + flappingDevices + transientDevices]atomic.Pointer[eos.Switch]
	ports    []int

	upsetting sync.Mutex
	outcomes  sync.Map // those that jobs have had
}

func TestLongLivedProxyStaysFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("make soak runs it")
	}
	s := &soak{Site: rig.Site{T: t, Dir: t.TempDir()}}
	s.build()
	withoutProxy, servers := openFiles(), goleak.IgnoreCurrent()
	t.Cleanup(func() {
		goleak.VerifyNone(t, servers)
		if !eventually(func() bool { return openFiles() <= withoutProxy }) {
			t.Errorf("%d descriptors are left open", openFiles()-withoutProxy)
		}
	})
	s.start()

	s.work(0, soakWarmUp)
	s.calm()
	early := measureUsage()
	s.work(soakWarmUp, soakJobs)
	s.calm()
	var late usage
	isFlat := eventually(func() bool {
		late = measureUsage()
		return late.heap <= early.heap+heapSlack && late.goroutines <= early.goroutines && late.files <= early.files
	})
	if t.Logf("after %d jobs: %+v; after %d: %+v", soakWarmUp, early, soakJobs, late); !isFlat {
		t.Error("the proxy has grown")
	}
	for _, outcome := range []job.Outcome{job.OK, job.Changed, job.Unreachable} {
		if _, seen := s.outcomes.Load(outcome); !seen {
			t.Errorf("no job was %s, so the soak proves little", outcome)
		}
	}
}

func isFlapping(device int) bool {
	return device >= steadyDevices && device < steadyDevices+flappingDevices
}

func (s *soak) build() {
	s.replaceSwitches()
	for device := range s.switches {
		server, err := lab.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.SetBasicAuth("admin", "admin") // jobs with the old password overlap those with the new
			s.switches[device].Load().ServeHTTP(w, r)
		}), nil)
		testkit.Must(s.T, err)
		s.T.Cleanup(func() { server.Close() })
		s.ports = append(s.ports, server.Port())
	}
	s.Write("pillar/top.sls", "base: {'*': [proxy]}\n")
	s.Write("salt/top.sls", "base: {'*': [port]}\n")
	s.Write("salt/port.sls", "port: {netconfig.managed: [template_name: salt://port.j2]}\n")
	s.edit(0)
	s.configure(0)
}

// replaceSwitches puts new ones in place, since the memory of their sessions is on this heap too.
func (s *soak) replaceSwitches() {
	for device := range s.switches {
		sw, err := eos.New(eos.Options{Name: fmt.Sprint("sw", device), Config: "hostname {name}\ninterface Ethernet1\n"})
		testkit.Must(s.T, err)
		s.switches[device].Store(sw)
	}
}

func (s *soak) start() {
	rt := host(s.Site)
	history := job.NewStore(rt.Snapshot().Config().StateDir, 0)
	service, err := service.New(s.T.Context(), service.Options{Runtime: rt, History: history, Getenv: os.Getenv})
	testkit.Must(s.T, err)
	s.T.Cleanup(func() { testkit.Must(s.T, errors.Join(service.Shutdown(context.Background()), history.Close())) })
	s.service = service
	service.Start()
}

// work runs the jobs that have these numbers, and upsets things as it goes.
func (s *soak) work(from, to int) {
	var (
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	next := func() int { return from + int(taken.Add(1)) }
	for range soakWorkers {
		workers.Go(func() {
			for n := next(); n <= to && !s.T.Failed(); n = next() {
				if n%jobsPerUpset == 0 {
					s.upset(n / jobsPerUpset)
				}
				s.runJob(n)
			}
		})
	}
	workers.Wait()
}

func (s *soak) runJob(n int) {
	device, spec := n%len(s.switches), job.Spec{Request: proxy.Request{Function: "test.ping"}}
	if n%jobsPerHighstate == 0 {
		spec.Function = "state.highstate"
	}
	running, err := s.service.SubmitTo(s.T.Context(), spec, func() (fleet.Selection, error) {
		held := s.service.IDs() // a reload may drop the one that is picked before its job runs
		return fleet.Selection{IDs: held[device : device+1]}, nil
	})
	if err != nil {
		s.T.Errorf("job %d: %v", n, err)
		return
	}
	run := <-running.Results
	s.outcomes.Store(run.Outcome, true)
	if run.Outcome == "" || !run.Outcome.Ended() || run.Data() == nil || !isFlapping(device) && (!run.Outcome.Succeeded() || run.Return == false) {
		s.T.Errorf("job %d, %s on %s, is %q: %s", n, run.Function, run.Device, run.Outcome, run.Cause())
	}
}

// upset changes one flapping device and a template, and now and then the logins and the inventory.
func (s *soak) upset(n int) {
	s.upsetting.Lock()
	defer s.upsetting.Unlock()
	faults := []fault.Fault{{Kind: fault.Drop}, {}, {Kind: fault.Hang}, {}, {Kind: fault.HTTPStatus, Status: http.StatusUnauthorized}}
	s.switches[steadyDevices+n%flappingDevices].Load().Inject(func(fault.Request) fault.Fault { return faults[n%len(faults)] })
	s.edit(n)
	if n%upsetsPerReload == 0 {
		s.configure(n / upsetsPerReload)
		if err := s.service.Reload(s.T.Context(), nil); err != nil {
			s.T.Error(err)
		}
	}
}

// calm mends every device, and waits until each has answered, and so has a connection.
func (s *soak) calm() {
	s.replaceSwitches()
	allAnswer := func() bool {
		testkit.Must(s.T, s.service.Reload(s.T.Context(), nil)) // which tries refused logins again
		running, err := s.service.Submit(s.T.Context(), job.Spec{Request: proxy.Request{Function: "test.ping"}, Target: job.Target{Expr: "*"}, Strategy: job.Strategy{Parallel: 1}})
		testkit.Must(s.T, err)
		answered := 0
		for run := range running.Results {
			if run.Return == true {
				answered++
			}
		}
		return answered == len(s.switches)
	}
	if !eventually(allAnswer) {
		s.T.Fatal("some devices have not come back")
	}
}

func (s *soak) edit(version int) {
	s.replace("salt/port.j2", fmt.Sprintf("interface Ethernet1\n   description {{ grains.id }} version %d\n", version%versions))
}

// soakLogin reads a device's kind and port from its id.
const soakLogin = `{%% set kind, port = grains.id.split('-')[:2] %%}{%% set timeout = 0.1 if kind == 'flapping' else 60 %%}
proxy: {driver: eos, host: 127.0.0.1, username: admin, password: word-%d, timeout: {{ timeout }},
  optional_args: {transport: http, port: {{ port }}, lock_timeout: {{ timeout }}}}
`

// configure changes the password every other time, and gives the transient devices ids that they have never had.
func (s *soak) configure(version int) {
	var ids []string
	for device, port := range s.ports {
		switch {
		case device < steadyDevices:
			ids = append(ids, fmt.Sprint("steady-", port))
		case isFlapping(device):
			ids = append(ids, fmt.Sprint("flapping-", port))
		default:
			ids = append(ids, fmt.Sprint("transient-", port, "-", version))
		}
	}
	s.replace("pillar/proxy.sls", fmt.Sprintf(soakLogin, version/2%versions))
	s.replace("goproxy.yml", "state_dir: state\nlock_dir: locks\ndevices: ["+strings.Join(ids, ", ")+"]\n")
}

// replace writes a file so that no job reads a part of it.
func (s *soak) replace(name, text string) {
	draft := filepath.Join(s.Dir, "draft")
	if err := errors.Join(os.WriteFile(draft, []byte(text), 0o600), os.Rename(draft, filepath.Join(s.Dir, name))); err != nil {
		s.T.Error(err)
	}
}

// usage is what this process holds.
type usage struct{ heap, goroutines, files int }

func measureUsage() usage {
	runtime.GC()
	runtime.GC() // pooled buffers outlive one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return usage{heap: int(stats.HeapAlloc), goroutines: runtime.NumGoroutine(), files: openFiles()}
}

func openFiles() int {
	files, _ := os.ReadDir("/dev/fd")
	return len(files)
}

// eventually waits for what is under way to end.
func eventually(isSo func() bool) bool {
	for range 200 {
		if isSo() {
			return true
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}
