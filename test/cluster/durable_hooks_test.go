package cluster

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const hookSecret = "hook-secret-0123456789"

// hostnameHooks give switches the payload's name, all at once or as a roll-out.
const hostnameHooks = `webhooks:
  name: &name {secret: ` + hookSecret + `, devices: {payload: to}, function: state.apply, args: [name], kwargs: {pillar: {name: {payload: name}}}}
  batches: {<<: *name, batch: 1}
  careful: {<<: *name, canary: 1}
`

// hookSite is a site whose switches note each name that is loaded.
type hookSite struct {
	*rig.Fleet
	mu     sync.Mutex
	loaded map[int][]string
	down   map[int]bool
	// held has the gates before the commits of some names, on any switch.
	held map[string]*rig.Gate
}

func withHooks(site *rig.Fleet) *hookSite {
	s := &hookSite{Fleet: site, loaded: map[int][]string{}, down: map[int]bool{}, held: map[string]*rig.Gate{}}
	s.Write("salt/name.sls", "name: {netconfig.managed: [template_source: 'hostname {{ pillar.name }}']}\n")
	for i, sw := range s.Switches {
		sw.Inject(func(request fault.Request) fault.Fault { return s.hear(i, request) })
	}
	return s
}

func (s *hookSite) hear(i int, request fault.Request) fault.Fault {
	s.mu.Lock()
	var held *rig.Gate
	isDown := s.down[i]
	for _, command := range request.Commands {
		if name, ok := strings.CutPrefix(command, "hostname "); ok && !isDown {
			s.loaded[i] = append(s.loaded[i], name)
		} else if strings.HasSuffix(command, "commit") && len(s.loaded[i]) > 0 {
			held = s.held[s.loaded[i][len(s.loaded[i])-1]]
		}
	}
	s.mu.Unlock()
	if isDown {
		return fault.Fault{Kind: fault.Drop}
	} else if held != nil {
		held.Wait()
	}
	return fault.Fault{}
}

func (s *hookSite) hold(name string) *rig.Gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[name] = rig.NewGate(s.T)
	return s.held[name]
}

func (s *hookSite) setDown(i int, isDown bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down[i] = isDown
}

// wantLoaded waits for the jobs to end, and checks the names that each switch was sent.
func (s *hookSite) wantLoaded(want ...string) {
	s.T.Helper()
	var history rig.Printed
	testkit.WaitFor(s.T, func() bool { history = s.Do("jobs"); return !history.Has(0, "queued|running") }, func() any { return history })
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, names := range want {
		if got := strings.Join(s.loaded[i], " "); got != names {
			s.T.Errorf("sw%d was sent %q, want %q:\n%s", i+1, got, names, history.Stdout)
		}
	}
}

func newHookSite(t *testing.T, count int) *hookSite {
	t.Helper()
	s := withHooks(rig.NewFleet(t, count))
	s.Write("goproxy.yml", rig.Settings+rig.API+hostnameHooks)
	return s
}

func (s *hookSite) start() rig.Instance {
	s.T.Helper()
	d := s.Run()
	return rig.Instance{Daemon: d, Home: s.Fleet, URL: d.Await(`url=(\S+)\n`)}
}

// deliver fires a hook, and returns the job's id. No two deliveries have the same headers.
func deliver(in rig.Instance, want int, hook, name string, to ...string) (jid string) {
	in.T.Helper()
	body, err := json.Marshal(map[string]any{"name": name, "to": to, "unused": "payload-only"})
	testkit.Must(in.T, err)
	request, err := http.NewRequestWithContext(in.T.Context(), http.MethodPost, in.URL+"/v1/hooks/"+hook, strings.NewReader(string(body)))
	testkit.Must(in.T, err)
	signature := hmac.New(sha256.New, []byte(hookSecret))
	signature.Write(body)
	request.Header.Set("X-Gitea-Signature", fmt.Sprintf("%x", signature.Sum(nil)))
	request.Header.Set("X-Gitea-Delivery", rand.Text())
	response, err := http.DefaultClient.Do(request)
	testkit.Must(in.T, err)
	defer response.Body.Close()
	var receipt struct{ JID, Error string }
	if testkit.Must(in.T, json.NewDecoder(response.Body).Decode(&receipt)); response.StatusCode != want {
		in.T.Fatalf("%s: got %s with %+v, want %d", name, response.Status, receipt, want)
	}
	return receipt.JID
}

// stored returns the entries of a queue in the state folder, and checks that they are private.
func stored(s *rig.Fleet, kind string) (entries []string) {
	paths, _ := filepath.Glob(filepath.Join(s.Dir, "state", kind, "*.json"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if info, statErr := os.Stat(path); err == nil && statErr == nil {
			if entries = append(entries, string(text)); info.Mode() != fs.FileMode(0o600) {
				s.T.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
	}
	return entries
}

func awaitEmpty(s *rig.Fleet, kind string) {
	s.T.Helper()
	testkit.WaitFor(s.T, func() bool { return len(stored(s, kind)) == 0 }, func() any { return stored(s, kind) })
}

func TestDeliveriesSurviveARestartInOrder(t *testing.T) {
	t.Parallel()
	for signal, cutShort := range map[syscall.Signal]string{syscall.SIGTERM: "changed", syscall.SIGKILL: "interrupted"} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newHookSite(t, 2)
			in, held := s.start(), s.hold("a")
			first := deliver(in, http.StatusAccepted, "batches", "a", "sw1", "sw2")
			<-held.Arrived
			var last string
			for _, name := range []string{"b", "c", "d"} {
				last = deliver(in, http.StatusAccepted, "name", name, "sw1", "sw2")
			}
			if in.Signal(signal); signal == syscall.SIGTERM {
				in.Await("stopping")
				deliver(in, http.StatusServiceUnavailable, "name", "late", "sw1")
				held.Release()
			}
			_ = in.Command.Wait()
			held.Release()
			s.Expect(0, last+".* 2 queued", "jobs")
			if entries := stored(s.Fleet, "webhook-jobs"); len(entries) != 4 || slices.ContainsFunc(entries, func(text string) bool {
				return strings.Contains(text, hookSecret) || strings.Contains(text, "payload-only")
			}) {
				t.Errorf("the queue has %q", entries)
			}

			in = s.start()
			deliver(in, http.StatusAccepted, "name", "e", "sw2")
			if again := deliver(in, http.StatusOK, "name", "d", "sw1", "sw2"); again != last {
				t.Errorf("a repeat got the job %s, want %s", again, last)
			}
			s.wantLoaded("a b c d", "a b c d e")
			s.Expect(0, last+".* 2 changed", "jobs")
			s.Expect(0, first+".* 1 "+cutShort, "jobs", "-d", "sw1")
			awaitEmpty(s.Fleet, "webhook-jobs")
		})
	}
}

func TestDeliveriesWaitForADeviceThatIsDown(t *testing.T) {
	s := newHookSite(t, 2)
	in := s.start()
	s.Await(0, "sw1 +up.*\nsw2 +up", "status")
	s.setDown(0, true) // which the daemon has not noticed
	deliver(in, http.StatusAccepted, "name", "a", "sw1", "sw2")
	cancelled := deliver(in, http.StatusAccepted, "name", "never", "sw1")
	second := deliver(in, http.StatusAccepted, "batches", "b", "sw1", "sw2")
	in.Await(`device=sw1 error="the job \d+ waits`)
	s.Await(0, second+".* 1 changed, 1 queued", "jobs")
	post(in, "/v1/jobs/"+cancelled+"/cancel", "", http.StatusAccepted)
	s.Await(0, cancelled+".* 1 skipped", "jobs")

	in.Stop()
	in = s.start()
	deliver(in, http.StatusAccepted, "name", "c", "sw1")
	s.setDown(0, false)
	s.wantLoaded("a b c", "a b")
}

func TestARollOutThatWasCutShortGoesNoFurther(t *testing.T) {
	s := newHookSite(t, 2)
	in, held := s.start(), s.hold("a")
	jid := deliver(in, http.StatusAccepted, "careful", "a", "sw1", "sw2")
	<-held.Arrived
	in.Kill()
	held.Release()
	in = s.start()
	s.Await(0, "the roll-out was stopped by sw1", "jobs", jid)

	s.setDown(0, true)
	deliver(in, http.StatusAccepted, "careful", "b", "sw1", "sw2")
	s.wantLoaded("a", "")
}

func TestADeliveryThatCannotBeStoredIsRefused(t *testing.T) {
	s := newHookSite(t, 1)
	in := s.start()
	s.Write("state/webhook-jobs", "a file in the folder's place")
	deliver(in, http.StatusServiceUnavailable, "name", "a", "sw1")
	testkit.Must(t, os.Remove(filepath.Join(s.Dir, "state", "webhook-jobs")))
	deliver(in, http.StatusAccepted, "name", "a", "sw1")
	s.wantLoaded("a")
}

func deliveriesSurviveAFailOverInOrder(t *testing.T) {
	c := rig.NewClusterSite(t, 2)
	c.Shared = hostnameHooks
	s := withHooks(c.Fleet)
	east, west := c.StartBoth()
	taker, held := c.Start(rig.TwoSites), s.hold("a") // it owns no device
	first := deliver(taker, http.StatusAccepted, "batches", "a", "sw1", "sw2")
	<-held.Arrived
	deliver(west, http.StatusAccepted, "name", "b", "sw2")
	deliver(taker, http.StatusAccepted, "name", "c", "sw1", "sw2")
	deliver(east, http.StatusAccepted, "name", "d", "sw1", "sw2")
	taker.Kill()
	held.Release()
	if again := deliver(west, http.StatusOK, "batches", "a", "sw1", "sw2"); again != first {
		t.Errorf("a repeat got the job %s, want %s", again, first)
	}
	s.wantLoaded("a c d", "a b c d")
	s.Expect(0, first+".* 2 changed", "jobs")

	s.setDown(1, true)
	deliver(east, http.StatusAccepted, "name", "e", "sw2")
	east.Await(`device=sw2 error="the job \d+ waits`)
	deliver(west, http.StatusAccepted, "name", "f", "sw2")
	east.Stop()
	s.setDown(1, false)
	s.wantLoaded("a c d", "a b c d e f")
}
