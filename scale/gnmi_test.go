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

func TestIdleGNMI(t *testing.T) {
	const sessions, maxShare, watch = 200, 0.01, time.Minute
	s := testbed.NewSite(t)
	secure := s.UseHTTPS()
	login, _, _ := strings.Cut(s.Read("pillar/proxy.sls"), "optional_args:")
	s.Write("pillar/proxy.sls", login+"optional_args: {transport: gnmi, ca_file: ca.pem, port: {{ ports[grains['id']] }} }\n")
	servers, ports := map[string]*lab.Server{}, map[string]int{}
	for n := range sessions {
		id := testbed.ID(n + 1)
		sw, err := eos.New(eos.Options{Name: id, GNMI: true})
		testkit.Must(t, err)
		servers[id], err = lab.ServeGNMI(sw, secure)
		testkit.Must(t, err)
		t.Cleanup(func() { servers[id].Close() })
		ports[id] = servers[id].Port()
	}
	s.Manage(ports)

	process := s.StartDaemon()
	memory, before := process.SettledMemory(), process.CPU()
	time.Sleep(watch)
	share := float64(process.CPU()-before) / float64(watch)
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
