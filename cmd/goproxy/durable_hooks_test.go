package main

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

	"goproxy/internal/lab/eos"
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
	*heldSite
	mu     sync.Mutex
	loaded map[int][]string
	down   map[int]bool
	// held has the gates before the commits of some names, on any switch.
	held map[string]*gate
}

func withHooks(site *heldSite) *hookSite {
	s := &hookSite{heldSite: site, loaded: map[int][]string{}, down: map[int]bool{}, held: map[string]*gate{}}
	s.write("salt/name.sls", "name: {netconfig.managed: [template_source: 'hostname {{ pillar.name }}']}\n")
	for i, sw := range s.switches {
		sw.Inject(func(request eos.Request) eos.Fault { return s.hear(i, request) })
	}
	return s
}

func (s *hookSite) hear(i int, request eos.Request) eos.Fault {
	s.mu.Lock()
	var held *gate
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
		return eos.Fault{Kind: eos.Drop}
	} else if held != nil {
		held.wait()
	}
	return eos.Fault{}
}

func (s *hookSite) hold(name string) *gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[name] = newGate(s.t)
	return s.held[name]
}

func (s *hookSite) setDown(i int, isDown bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down[i] = isDown
}

// wantLoaded waits for the jobs to end, and checks the names that each switch was sent.
func (s *hookSite) wantLoaded(want ...string) {
	s.t.Helper()
	var history printed
	waitFor(s.t, func() bool { history = s.do("jobs"); return !history.has(0, "queued|running") }, func() any { return history })
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, names := range want {
		if got := strings.Join(s.loaded[i], " "); got != names {
			s.t.Errorf("sw%d was sent %q, want %q:\n%s", i+1, got, names, history.Stdout)
		}
	}
}

func newHookSite(t *testing.T, count int) *hookSite {
	t.Helper()
	s := withHooks(newHeldSite(t, count))
	s.write("goproxy.yml", heldSettings+heldAPI+hostnameHooks)
	return s
}

func (s *hookSite) start() instance {
	s.t.Helper()
	d := s.run()
	return instance{daemon: d, home: s.heldSite, url: d.await(`url=(\S+)\n`)}
}

// deliver fires a hook, and returns the job's id. No two deliveries have the same headers.
func (in instance) deliver(want int, hook, name string, to ...string) (jid string) {
	in.t.Helper()
	body, err := json.Marshal(map[string]any{"name": name, "to": to, "unused": "payload-only"})
	must(in.t, err)
	request, err := http.NewRequestWithContext(in.t.Context(), http.MethodPost, in.url+"/v1/hooks/"+hook, strings.NewReader(string(body)))
	must(in.t, err)
	signature := hmac.New(sha256.New, []byte(hookSecret))
	signature.Write(body)
	request.Header.Set("X-Gitea-Signature", fmt.Sprintf("%x", signature.Sum(nil)))
	request.Header.Set("X-Gitea-Delivery", rand.Text())
	response, err := http.DefaultClient.Do(request)
	must(in.t, err)
	defer response.Body.Close()
	var receipt struct{ JID, Error string }
	if must(in.t, json.NewDecoder(response.Body).Decode(&receipt)); response.StatusCode != want {
		in.t.Fatalf("%s: got %s with %+v, want %d", name, response.Status, receipt, want)
	}
	return receipt.JID
}

// stored returns the entries of a queue in the state folder, and checks that they are private.
func (s *heldSite) stored(kind string) (entries []string) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "state", kind, "*.json"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if info, statErr := os.Stat(path); err == nil && statErr == nil {
			if entries = append(entries, string(text)); info.Mode() != fs.FileMode(0o600) {
				s.t.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
	}
	return entries
}

func (s *heldSite) awaitEmpty(kind string) {
	s.t.Helper()
	waitFor(s.t, func() bool { return len(s.stored(kind)) == 0 }, func() any { return s.stored(kind) })
}

func TestDeliveriesSurviveARestartInOrder(t *testing.T) {
	t.Parallel()
	for signal, cutShort := range map[syscall.Signal]string{syscall.SIGTERM: "changed", syscall.SIGKILL: "interrupted"} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newHookSite(t, 2)
			in, held := s.start(), s.hold("a")
			first := in.deliver(http.StatusAccepted, "batches", "a", "sw1", "sw2")
			<-held.arrived
			var last string
			for _, name := range []string{"b", "c", "d"} {
				last = in.deliver(http.StatusAccepted, "name", name, "sw1", "sw2")
			}
			if in.signal(signal); signal == syscall.SIGTERM {
				in.await("stopping")
				in.deliver(http.StatusServiceUnavailable, "name", "late", "sw1")
				held.release()
			}
			_ = in.command.Wait()
			held.release()
			s.expect(0, last+".* 2 queued", "jobs")
			if entries := s.stored("webhook-jobs"); len(entries) != 4 || slices.ContainsFunc(entries, func(text string) bool {
				return strings.Contains(text, hookSecret) || strings.Contains(text, "payload-only")
			}) {
				t.Errorf("the queue has %q", entries)
			}

			in = s.start()
			in.deliver(http.StatusAccepted, "name", "e", "sw2")
			if again := in.deliver(http.StatusOK, "name", "d", "sw1", "sw2"); again != last {
				t.Errorf("a repeat got the job %s, want %s", again, last)
			}
			s.wantLoaded("a b c d", "a b c d e")
			s.expect(0, last+".* 2 changed", "jobs")
			s.expect(0, first+".* 1 "+cutShort, "jobs", "-d", "sw1")
			s.awaitEmpty("webhook-jobs")
		})
	}
}

func TestDeliveriesWaitForADeviceThatIsDown(t *testing.T) {
	s := newHookSite(t, 2)
	in := s.start()
	s.await(0, "sw1 +up.*\nsw2 +up", "status")
	s.setDown(0, true) // which the daemon has not noticed
	in.deliver(http.StatusAccepted, "name", "a", "sw1", "sw2")
	cancelled := in.deliver(http.StatusAccepted, "name", "never", "sw1")
	second := in.deliver(http.StatusAccepted, "batches", "b", "sw1", "sw2")
	in.await(`device=sw1 error="the job \d+ waits`)
	s.await(0, second+".* 1 changed, 1 queued", "jobs")
	in.post("/v1/jobs/"+cancelled+"/cancel", "", http.StatusAccepted)
	s.await(0, cancelled+".* 1 skipped", "jobs")

	in.stop()
	in = s.start()
	in.deliver(http.StatusAccepted, "name", "c", "sw1")
	s.setDown(0, false)
	s.wantLoaded("a b c", "a b")
}

func TestARollOutThatWasCutShortGoesNoFurther(t *testing.T) {
	s := newHookSite(t, 2)
	in, held := s.start(), s.hold("a")
	jid := in.deliver(http.StatusAccepted, "careful", "a", "sw1", "sw2")
	<-held.arrived
	in.kill()
	held.release()
	in = s.start()
	s.await(0, "the roll-out was stopped by sw1", "jobs", jid)

	s.setDown(0, true)
	in.deliver(http.StatusAccepted, "careful", "b", "sw1", "sw2")
	s.wantLoaded("a", "")
}

func TestADeliveryThatCannotBeStoredIsRefused(t *testing.T) {
	s := newHookSite(t, 1)
	in := s.start()
	s.write("state/webhook-jobs", "a file in the folder's place")
	in.deliver(http.StatusServiceUnavailable, "name", "a", "sw1")
	must(t, os.Remove(filepath.Join(s.dir, "state", "webhook-jobs")))
	in.deliver(http.StatusAccepted, "name", "a", "sw1")
	s.wantLoaded("a")
}

func deliveriesSurviveAFailOverInOrder(t *testing.T) {
	c := newClusterSite(t, 2)
	c.shared = hostnameHooks
	s := withHooks(c.heldSite)
	east, west := c.startBoth()
	taker, held := c.start(twoSites), s.hold("a") // it owns no device
	first := taker.deliver(http.StatusAccepted, "batches", "a", "sw1", "sw2")
	<-held.arrived
	west.deliver(http.StatusAccepted, "name", "b", "sw2")
	taker.deliver(http.StatusAccepted, "name", "c", "sw1", "sw2")
	east.deliver(http.StatusAccepted, "name", "d", "sw1", "sw2")
	taker.kill()
	held.release()
	if again := west.deliver(http.StatusOK, "batches", "a", "sw1", "sw2"); again != first {
		t.Errorf("a repeat got the job %s, want %s", again, first)
	}
	s.wantLoaded("a c d", "a b c d")
	s.expect(0, first+".* 2 changed", "jobs")

	s.setDown(1, true)
	east.deliver(http.StatusAccepted, "name", "e", "sw2")
	east.await(`device=sw2 error="the job \d+ waits`)
	west.deliver(http.StatusAccepted, "name", "f", "sw2")
	east.stop()
	s.setDown(1, false)
	s.wantLoaded("a c d", "a b c d e f")
}
