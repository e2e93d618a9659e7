//go:build scale && linux

package scale

import (
	"os"
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

func TestIdleSSH(t *testing.T) {
	const (
		sessions = 200
		maxShare = 0.01 // of one core
		// twoRounds takes in two of SSH's keep-alives for every session.
		twoRounds = 60 * time.Second
	)
	s := &site{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(s.dir, os.DirFS(leafTree)))
	s.write("pillar/proxy.sls", strings.Replace(s.read("pillar/proxy.sls"), "transport: http", "transport: ssh\n    fingerprint: first-use", 1))
	var (
		ids     []string
		servers []*lab.SSHServer
		ports   = map[string]int{}
	)
	for n := 1; n <= sessions; n++ {
		sw, err := eos.New(eos.Options{Name: idOf(n), Config: s.read("factory.cfg")})
		must(t, err)
		server, err := lab.ServeSSH(sw)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		ids, servers, ports[idOf(n)] = append(ids, idOf(n)), append(servers, server), server.Port()
	}
	s.writeJSON("pillar/ports.json", ports)
	s.writeJSON("goproxy.yml", map[string]any{"state_dir": "state", "lock_dir": "locks", "devices": ids})

	process := s.hold()
	t.Logf("after the start: %s", process.settledMemory())
	cpu := process.cpu()
	time.Sleep(twoRounds)
	share := (process.cpu() - cpu).Seconds() / twoRounds.Seconds()
	if t.Logf("idle: %.2f%% of a core", 100*share); share > maxShare {
		t.Errorf("that is more than %g%%", 100*maxShare)
	}
	for i, server := range servers {
		if server.Connections() != 1 {
			t.Errorf("%s has had %d connections", ids[i], server.Connections())
		}
	}
}
