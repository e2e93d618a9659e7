package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

// receiver is a webhook returner's destination. It refuses the result "never".
type receiver struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	status int       // for every other request, if it is set
	held   *rig.Gate // before the answer, if it is set
	got    []string
}

func newReceiver(t *testing.T, status int) *receiver {
	r := &receiver{t: t, status: status}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var result struct{ Return string }
		body, _ := io.ReadAll(request.Body)
		_ = json.Unmarshal(body, &result)
		r.mu.Lock()
		status, held := r.status, r.held
		if status == 0 && result.Return == "never" {
			status = http.StatusBadRequest
		} else if status == 0 {
			status, r.got = http.StatusOK, append(r.got, result.Return)
		}
		if r.mu.Unlock(); held != nil {
			held.Wait()
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) set(status int, held *rig.Gate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status, r.held = status, held
}

func (r *receiver) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.got, " ")
}

func (r *receiver) await(want string) {
	r.t.Helper()
	testkit.WaitFor(r.t, func() bool { return r.String() == want }, func() any { return r.String() })
}

func (r *receiver) settings() string { return "return: webhook\nwebhook.url: " + r.url + "\n" }

const kept = "kept, and will be sent later"

func TestTheNextCommandSendsWhatAReturnerMissed(t *testing.T) {
	s, r := rig.NewFleet(t, 1), newReceiver(t, http.StatusUnauthorized)
	s.Write("goproxy.yml", rig.Settings+r.settings())
	s.Expect(0, "401 Unauthorized; the result is "+kept, "call", "-d", "sw1", "test.echo", "one")
	r.set(http.StatusServiceUnavailable, nil)
	s.Expect(0, "2 results", "call", "-d", "sw1", "test.echo", "never")
	s.Expect(0, "3 results", "call", "-d", "sw1", "test.echo", "snmp-server community s3cret-enough ro")
	r.set(0, nil)
	s.Expect(0, "400 Bad Request; it is not sent again", "call", "-d", "sw1", "test.echo", "two")
	if got := r.String(); !regexp.MustCompile(`^one snmp-server community <masked:\w+> ro two$`).MatchString(got) {
		t.Errorf("the receiver has %q", got)
	}
	awaitEmpty(s, "returner-results")
}

func TestADaemonSendsWhatAReturnerMissed(t *testing.T) {
	s, r := rig.NewFleet(t, 1), newReceiver(t, http.StatusServiceUnavailable)
	s.Write("goproxy.yml", rig.Settings+r.settings())
	d, held := s.Run(), rig.NewGate(t)
	r.set(http.StatusServiceUnavailable, held)
	s.Spawn("call", "-d", "sw1", "test.echo", "one")
	<-held.Arrived
	d.Kill()
	held.Release()

	s.Run()
	s.Expect(0, "two", "call", "-d", "sw1", "test.echo", "two")
	r.set(0, nil)
	r.await("one two")
	awaitEmpty(s, "returner-results")
}

func TestAStarlarkReturnerGetsItsResultAgain(t *testing.T) {
	s, r := rig.NewFleet(t, 1), newReceiver(t, http.StatusServiceUnavailable)
	s.Write("goproxy.yml", rig.Settings+"return: [audit, rawfile_json]\nrawfile_json.filename: log/events\n")
	s.Write("log", "a file in the folder's place")
	s.Write("salt/_returners/audit.star", fmt.Sprintf(`
def returner(ret):
    body = '{"return": "%%s-%%s"}' %% (ret["return"], __pillar__["proxy"]["driver"])
    if ret["return"] == "bad" or __salt__["http.query"](%q, method="POST", data=body, status=True).get("status") != 200:
        fail("not taken")
`, r.url))
	s.Expect(0, "(?s)not taken.*"+kept+".*not a directory.*"+kept, "call", "-d", "sw1", "test.echo", "one")
	s.Expect(0, "bad", "call", "-d", "sw1", "test.echo", "bad")
	r.set(0, nil)
	testkit.Must(t, os.Remove(filepath.Join(s.Dir, "log")))
	if s.Expect(0, "2 results", "call", "-d", "sw1", "test.echo", "dry", "--test"); r.String() != "" {
		t.Errorf("a dry run has sent %q", r)
	}
	s.Expect(0, "1 result;", "call", "-d", "sw1", "test.echo", "two")
	r.await("one-eos two-eos")
	lines, err := os.ReadFile(filepath.Join(s.Dir, "log", "events"))
	if testkit.Must(t, err); !regexp.MustCompile(`^.*"one".*\n.*"bad".*\n.*"dry".*\n.*"two".*\n$`).Match(lines) {
		t.Errorf("the file has:\n%s", lines)
	}
}

func TestAMastersResultsSurviveBothRestarts(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	s.Configure("startup_states: highstate\n")
	s.Salt.Break("_return", mastertest.Drop)
	d := s.Join()
	d.Await(kept)
	jid := s.Salt.Publish("sw1", "test.arg", value.NewDict(10, 1.0))
	d.Await(jid + ".*" + kept)
	d.Kill()

	s.Configure("")
	s.Salt.Inject(nil)
	s.Salt.Restart()
	s.Join()
	s.Returned(s.Salt.AwaitReturn(jid, "sw1"), 0, `\{10: 1\.0\}`)
	s.Returned(s.Salt.AwaitReturn("req", "sw1"), 0, "vlan 20")
	awaitEmpty(s.Fleet, "master-results")
	s.WantReturners(jid, "sw1")
}

func TestAMasterHearsOfAJobWhoseProcessWasKilled(t *testing.T) {
	s, r := rig.AcceptingSite(t, 2), newReceiver(t, 0)
	s.Configure(r.settings())
	held := rig.NewGate(t)
	r.set(0, held)
	d := s.Join()
	arrived, release := s.HoldCommit()
	jid := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("*", 30)))
	<-arrived      // sw1 is in its change,
	<-held.Arrived // and sw2's has ended
	d.Kill()
	release()
	held.Release()

	s.Join()
	s.Returned(s.Salt.AwaitReturn(jid, "sw1"), 1, "the outcome is unknown")
	s.Returned(s.Salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
}

func resultsSurviveAFailOver(t *testing.T) {
	c, r := rig.NewClusterSite(t, 2), newReceiver(t, http.StatusServiceUnavailable)
	m := &rig.MinionSite{Fleet: c.Fleet, Salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(c.Dir, "pki"))
	m.SetPillar(0)
	m.SetPillar(1)
	c.Shared = m.Salt.Config() + r.settings() + "devices: [sw1, sw2]\nacceptance_wait_time: 0.2\npki_dir: " + filepath.Join(c.Dir, "pki") + "\n"
	east, _ := c.StartBoth()
	c.Await(0, "(?s)joined.*joined", "status")
	m.Salt.AwaitSubscribers(2)
	m.Salt.Break("_return", mastertest.Drop)
	jid := m.Salt.Publish("sw1", "test.echo", "one")
	east.Await("the master does not have .*" + kept)
	east.Kill()

	m.Salt.Inject(nil)
	r.set(0, nil)
	m.Returned(m.Salt.AwaitReturn(jid, "sw1"), 0, "one")
	r.await("one")
}
