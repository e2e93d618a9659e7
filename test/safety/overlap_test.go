package safety

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/program"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

const (
	stormProcesses = 5
	stormJobs      = 200 // in each process
)

// stormLine is the one line that a job loads. Those of odd jobs are only dry runs.
func stormLine(job int) string { return fmt.Sprintf("ntp server 10.0.%d.%d", job/250, job%250+1) }

func TestOverlappingJobs(t *testing.T) {
	sw, served := rig.Serve(t, eos.Options{Config: rig.Factory}, nil)
	// Three processes share a configuration, one has another on the same host,
	// and one shares nothing, like a process on another host.
	shared, neighbour, remote := rig.NewSite(t, served.Port(), rig.LongTimeout), rig.NewSite(t, served.Port(), rig.LongTimeout), rig.NewSite(t, served.Port(), rig.LongTimeout)
	neighbour.Write("goproxy.yml", fmt.Sprintf("state_dir: state\nlock_dir: %s/locks\n", shared.Dir))

	var group sync.WaitGroup
	for i, s := range [stormProcesses]rig.Site{shared, shared, shared, neighbour, remote} {
		group.Go(func() {
			if output, err := exec.CommandContext(t.Context(), "goproxy-storm", s.Dir, strconv.Itoa(i*stormJobs)).CombinedOutput(); err != nil {
				t.Errorf("process %d: %v:\n%.3000s", i, err, output)
			}
		})
	}
	group.Wait()

	running := strings.Split(sw.Running(), "\n")
	for job := range stormProcesses * stormJobs {
		if there, isReal := slices.Contains(running, stormLine(job)), job%2 == 0; there != isReal {
			t.Errorf("job %d: real is %v, but its line being there is %v", job, isReal, there)
		}
	}
	if sw.Commits() != stormProcesses*stormJobs/2 || sw.Startup() != sw.Running() || len(sw.Pending()) > 0 {
		t.Errorf("%d commits, saved is %v, pending %v", sw.Commits(), sw.Startup() == sw.Running(), sw.Pending())
	}
}

// storm is a process that starts all its jobs at once, and fails unless each
// succeeds with a diff of its own line alone.
func storm() {
	ctx := context.Background()
	first, _ := strconv.Atoi(os.Args[2])
	snapshot, err := source.Load(ctx, os.Args[1], os.Getenv, nil)
	if err != nil {
		panic(err)
	}
	table, _ := proxy.NewTable(program.New("devel").Modules...)
	rt, _ := proxy.NewRuntime(table, program.New("devel").Drivers, snapshot)

	var (
		group  sync.WaitGroup
		failed atomic.Bool
	)
	for job := first; job < first+stormJobs; job++ {
		group.Go(func() {
			args := value.Args{Keywords: value.NewDict("text", stormLine(job), "test", job%2 == 1)}
			data, err := rt.Device("sw1").Run(ctx, proxy.Request{Function: "net.load_config", Args: args}).Data()
			if result, _ := data.(*value.Dict); err != nil || result.Get("diff") != "+"+stormLine(job) {
				fmt.Printf("job %d: %s\n", job, value.Str(data))
				failed.Store(true)
			}
		})
	}
	group.Wait()
	if failed.Load() {
		os.Exit(1)
	}
}

// TestEditsByOthers has an operator change the config just before each request of ours.
func TestEditsByOthers(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios(overEAPI(nil))[:2] {
		last := requestsOf(t, s)
		for number := 1; number <= last; number++ {
			tr := newTrial(t, s)
			tr.sw.Inject(func(request fault.Request) fault.Fault {
				if request.Number == number {
					if _, err := tr.sw.Exec("configure", "vlan 99"); err != nil {
						t.Error(err)
					}
				}
				return fault.Fault{}
			})
			r := tr.Call(s.call...)
			if number == last-1 { // the commit, which only the backup follows: too late to be seen before the commit, but not to be put right
				if r.Code != 1 || !strings.Contains(r.Comment, "may have undone an edit") {
					t.Errorf("%s: the loss should be reported: %s", s.name, r.Said)
				}
				tr.Call("net.rollback")
				r = tr.Call(s.call...)
			}
			running := tr.sw.Running()
			if r.Code != 0 || strings.Contains(r.Diff, "-vlan 99") || !strings.Contains(running, "vlan 99") || !strings.Contains(running, "name ten") {
				t.Errorf("%s, request %d: both changes should stand: %s\n%s", s.name, number, r.Said, running)
			}
		}
	}
}
