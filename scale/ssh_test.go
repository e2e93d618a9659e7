//go:build scale && linux

package scale

import (
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testbed"
	"goproxy/internal/testkit"
)

func TestIdleSSH(t *testing.T) {
	const (
		sessions = 200
		maxShare = 0.01 // of one core
		// twoRounds takes in two of SSH's keep-alives for every session.
		twoRounds = 60 * time.Second
	)
	s := testbed.NewSite(t)
	s.Write("pillar/proxy.sls", strings.Replace(s.Read("pillar/proxy.sls"), "transport: http", "transport: ssh\n    fingerprint: first-use", 1))
	var (
		servers []*lab.Server
		ports   = map[string]int{}
	)
	for n := 1; n <= sessions; n++ {
		sw, err := eos.New(eos.Options{Name: testbed.ID(n), Config: s.Read("factory.cfg")})
		testkit.Must(t, err)
		server, err := lab.ServeSSH(sw)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		servers, ports[testbed.ID(n)] = append(servers, server), server.Port()
	}
	s.Manage(ports)

	process := s.StartDaemon()
	t.Logf("after the start: %s", process.SettledMemory())
	cpu := process.CPU()
	time.Sleep(twoRounds)
	share := (process.CPU() - cpu).Seconds() / twoRounds.Seconds()
	if t.Logf("idle: %.2f%% of a core", 100*share); share > maxShare {
		t.Errorf("that is more than %g%%", 100*maxShare)
	}
	for i, server := range servers {
		if server.Connections() != 1 {
			t.Errorf("%s has had %d connections", testbed.ID(i+1), server.Connections())
		}
	}
}
