//go:build scale && linux

package scale

import (
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

func TestIdleGNMI(t *testing.T) {
	const sessions, maxShare, watch = 200, 0.01, time.Minute
	s := newSite(t, "http", 0, 0)
	secure := s.useHTTPS()
	login, _, _ := strings.Cut(s.read("pillar/proxy.sls"), "optional_args:")
	s.write("pillar/proxy.sls", login+"optional_args: {transport: gnmi, ca_file: ca.pem, port: {{ ports[grains['id']] }} }\n")
	var ids []string
	servers, ports := map[string]*lab.GNMIServer{}, map[string]int{}
	for n := range sessions {
		id := idOf(n + 1)
		sw, err := eos.New(eos.Options{Name: id, GNMI: true})
		must(t, err)
		servers[id], err = lab.ServeGNMI(sw, secure)
		must(t, err)
		t.Cleanup(func() { servers[id].Close() })
		ids, ports[id] = append(ids, id), servers[id].Port()
	}
	s.writeJSON("pillar/ports.json", ports)
	s.writeJSON("goproxy.yml", map[string]any{"state_dir": "state", "lock_dir": "locks", "devices": ids})

	process := s.hold()
	memory, before := process.settledMemory(), process.cpu()
	time.Sleep(watch)
	share := float64(process.cpu()-before) / float64(watch)
	t.Logf("%d idle sessions: %.2f%% of a core; %s", sessions, 100*share, memory)
	if share > maxShare {
		t.Errorf("the limit is %g%%", 100*maxShare)
	}
	for id, server := range servers {
		if n := server.Connections(); n != 1 {
			t.Errorf("%s has had %d connections, and not one that was held", id, n)
		}
	}
}
