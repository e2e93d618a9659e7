package main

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
	"goproxy/value"
)

// receiver is a webhook returner's destination. It refuses the result "never".
type receiver struct {
	t   *testing.T
	url string

	mu     sync.Mutex
	status int   // for every other request, if it is set
	held   *gate // before the answer, if it is set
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
			held.wait()
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) set(status int, held *gate) {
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
	waitFor(r.t, func() bool { return r.String() == want }, func() any { return r.String() })
}

func (r *receiver) settings() string { return "return: webhook\nwebhook.url: " + r.url + "\n" }

const kept = "kept, and will be sent later"

func TestTheNextCommandSendsWhatAReturnerMissed(t *testing.T) {
	s, r := newHeldSite(t, 1), newReceiver(t, http.StatusUnauthorized)
	s.write("goproxy.yml", heldSettings+r.settings())
	s.expect(0, "401 Unauthorized; the result is "+kept, "call", "-d", "sw1", "test.echo", "one")
	r.set(http.StatusServiceUnavailable, nil)
	s.expect(0, "2 results", "call", "-d", "sw1", "test.echo", "never")
	s.expect(0, "3 results", "call", "-d", "sw1", "test.echo", "snmp-server community s3cret-enough ro")
	r.set(0, nil)
	s.expect(0, "400 Bad Request; it is not sent again", "call", "-d", "sw1", "test.echo", "two")
	if got := r.String(); !regexp.MustCompile(`^one snmp-server community <masked:\w+> ro two$`).MatchString(got) {
		t.Errorf("the receiver has %q", got)
	}
	s.awaitEmpty("returner-results")
}

func TestADaemonSendsWhatAReturnerMissed(t *testing.T) {
	s, r := newHeldSite(t, 1), newReceiver(t, http.StatusServiceUnavailable)
	s.write("goproxy.yml", heldSettings+r.settings())
	d, held := s.run(), newGate(t)
	r.set(http.StatusServiceUnavailable, held)
	s.spawn("call", "-d", "sw1", "test.echo", "one")
	<-held.arrived
	d.kill()
	held.release()

	s.run()
	s.expect(0, "two", "call", "-d", "sw1", "test.echo", "two")
	r.set(0, nil)
	r.await("one two")
	s.awaitEmpty("returner-results")
}

func TestAStarlarkReturnerGetsItsResultAgain(t *testing.T) {
	s, r := newHeldSite(t, 1), newReceiver(t, http.StatusServiceUnavailable)
	s.write("goproxy.yml", heldSettings+"return: [audit, rawfile_json]\nrawfile_json.filename: log/events\n")
	s.write("log", "a file in the folder's place")
	s.write("salt/_returners/audit.star", fmt.Sprintf(`
def returner(ret):
    body = '{"return": "%%s-%%s"}' %% (ret["return"], __pillar__["proxy"]["driver"])
    if ret["return"] == "bad" or __salt__["http.query"](%q, method="POST", data=body, status=True).get("status") != 200:
        fail("not taken")
`, r.url))
	s.expect(0, "(?s)not taken.*"+kept+".*not a directory.*"+kept, "call", "-d", "sw1", "test.echo", "one")
	s.expect(0, "bad", "call", "-d", "sw1", "test.echo", "bad")
	r.set(0, nil)
	must(t, os.Remove(filepath.Join(s.dir, "log")))
	if s.expect(0, "2 results", "call", "-d", "sw1", "test.echo", "dry", "--test"); r.String() != "" {
		t.Errorf("a dry run has sent %q", r)
	}
	s.expect(0, "1 result;", "call", "-d", "sw1", "test.echo", "two")
	r.await("one-eos two-eos")
	lines, err := os.ReadFile(filepath.Join(s.dir, "log", "events"))
	if must(t, err); !regexp.MustCompile(`^.*"one".*\n.*"bad".*\n.*"dry".*\n.*"two".*\n$`).Match(lines) {
		t.Errorf("the file has:\n%s", lines)
	}
}

func TestAMastersResultsSurviveBothRestarts(t *testing.T) {
	s := acceptingSite(t, 1)
	s.configure("startup_states: highstate\n")
	s.salt.Break("_return", mastertest.Drop)
	d := s.join()
	d.await(kept)
	jid := s.salt.Publish("sw1", "test.arg", value.NewDict(10, 1.0))
	d.await(jid + ".*" + kept)
	d.kill()

	s.configure("")
	s.salt.Inject(nil)
	s.salt.Restart()
	s.join()
	s.returned(s.salt.AwaitReturn(jid, "sw1"), 0, `\{10: 1\.0\}`)
	s.returned(s.salt.AwaitReturn("req", "sw1"), 0, "vlan 20")
	s.awaitEmpty("master-results")
	s.wantReturners(jid, "sw1")
}

func TestAMasterHearsOfAJobWhoseProcessWasKilled(t *testing.T) {
	s, r := acceptingSite(t, 2), newReceiver(t, 0)
	s.configure(r.settings())
	held := newGate(t)
	r.set(0, held)
	d := s.join()
	arrived, release := s.holdCommit()
	jid := s.salt.Send(s.salt.Seal(addVLAN("*", 30)))
	<-arrived      // sw1 is in its change,
	<-held.arrived // and sw2's has ended
	d.kill()
	release()
	held.release()

	s.join()
	s.returned(s.salt.AwaitReturn(jid, "sw1"), 1, "the outcome is unknown")
	s.returned(s.salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
}

func resultsSurviveAFailOver(t *testing.T) {
	c, r := newClusterSite(t, 2), newReceiver(t, http.StatusServiceUnavailable)
	m := &minionSite{heldSite: c.heldSite, salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(c.dir, "pki"))
	m.setPillar(0)
	m.setPillar(1)
	c.shared = m.salt.Config() + r.settings() + "devices: [sw1, sw2]\nacceptance_wait_time: 0.2\npki_dir: " + filepath.Join(c.dir, "pki") + "\n"
	east, _ := c.startBoth()
	c.await(0, "(?s)joined.*joined", "status")
	m.salt.AwaitSubscribers(2)
	m.salt.Break("_return", mastertest.Drop)
	jid := m.salt.Publish("sw1", "test.echo", "one")
	east.await("the master does not have .*" + kept)
	east.kill()

	m.salt.Inject(nil)
	r.set(0, nil)
	m.returned(m.salt.AwaitReturn(jid, "sw1"), 0, "one")
	r.await("one")
}
