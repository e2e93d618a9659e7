package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// impatient has sw1's jobs give up on its lock quickly, and adds to its pillar.
func (s *heldSite) impatient(pillar string) {
	s.write("pillar/sw1.sls", fmt.Sprintf("proxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, "+
		"optional_args: {transport: http, port: %d, lock_timeout: 1}}\n%s\n", s.servers[0].Port(), pillar))
}

// inBackground starts a command, and returns what waits for its end.
func (s *heldSite) inBackground(words ...string) (wait func() printed) {
	ended := make(chan printed, 1)
	go func() { ended <- s.do(words...) }()
	return func() printed { return <-ended }
}

func TestARefreshInAStateSharesItsJobsLock(t *testing.T) {
	s := newHeldSite(t, 1)
	s.impatient(`{% if grains.os == 'eos' %}version: {{ salt['net.cli']('show version').out['show version'] | length }}{% endif %}`)
	s.write("salt/refresh.sls", "refresh: {module.run: [saltutil.refresh_grains: [], saltutil.refresh_pillar: []]}\n")
	s.expect(0, "Succeeded: 2", "apply", "-d", "sw1", "vlan", "refresh")
	s.run()
	s.expect(0, "Succeeded: 2", "apply", "-d", "sw1", "vlan", "refresh")
}

func TestABusyDeviceStaysUpAndTakesJobsThatLeaveItAlone(t *testing.T) {
	s := newHeldSite(t, 1)
	s.impatient("")
	s.run()
	arrived, release := s.holdCommit()
	wait := s.inBackground("apply", "-d", "sw1")
	<-arrived
	s.expect(0, "True", "call", "-d", "sw1", "mine.send", "test.true")
	s.expect(1, "the device is busy", "apply", "-d", "sw1")
	s.expect(0, "sw1 +up", "status")
	release()
	if got := wait(); got.Code != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyARealRunKeepsTheLockOverAnHTTPQuery(t *testing.T) {
	for _, c := range []struct {
		words  string
		writer int // its exit code
	}{{"apply --test", 0}, {"call state.test", 0}, {"apply", 1}} {
		t.Run(c.words, func(t *testing.T) {
			s, slow := newHeldSite(t, 1), newGate(t)
			source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				slow.wait()
				fmt.Fprint(w, 10)
			}))
			defer source.Close()
			defer slow.release()
			s.impatient("")
			s.write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: vlan {{ salt['http.query']('"+source.URL+"').body }}]}\n")
			s.run()
			wait := s.inBackground(append(strings.Fields(c.words), "-d", "sw1")...)
			<-slow.arrived
			s.expect(c.writer, "", "call", "-d", "sw1", "net.load_config", "text=vlan 20")
			slow.release()
			if got := wait(); !strings.Contains(got.Stdout, "+vlan 10") {
				t.Errorf("got %+v", got)
			}
		})
	}
}
