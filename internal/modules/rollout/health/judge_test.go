package health_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers/eos"
	"goproxy/internal/modules/rollout/health"
)

func faultsIn(findings []health.Finding) (faults []string) {
	for _, f := range findings {
		faults = append(faults, f.AllFaults()...)
	}
	return faults
}

func TestOneCauseIsOneFault(t *testing.T) {
	for _, tt := range []struct {
		text        string
		since, down []string
	}{
		{"vlan 10", nil, nil},
		{"interface Ethernet2\nshutdown", []string{
			"Ethernet2 was up, and is shut (with it: Port-Channel5, MLAG 5 on Port-Channel5, the LLDP neighbour peer-ethernet2 (Ethernet1) on Ethernet2)",
		}, nil},
		{"interface Port-Channel5\nshutdown", []string{"Port-Channel5 was up, and is shut (with it: MLAG 5 on Port-Channel5)"}, nil},
		{"interface Ethernet1\nshutdown", []string{
			"10.0.0.1 was up, and is down", "Ethernet1 was up, and is shut (with it: the LLDP neighbour peer-ethernet1 (Ethernet1) on Ethernet1)",
		}, []string{"10.0.0.1 is down"}},
		{
			"mlag configuration\npeer-link Port-Channel8",
			[]string{"the MLAG peering was up, and is down (the peer link is not up) (with it: MLAG 5 on Port-Channel5)"},
			[]string{"the MLAG peering is down (the peer link is not up) (with it: MLAG 5 on Port-Channel5)"},
		},
		{"mlag configuration\nshutdown", []string{"the MLAG peering was up, and is down (with it: MLAG 5 on Port-Channel5)"}, nil},
		{"interface Port-Channel7\ninterface Port-Channel8\ndescription to core", nil, []string{"Port-Channel8 is down"}},
		{
			"router bgp 65000\nneighbor 10.9.9.9 remote-as 1\nneighbor 10.9.9.8 remote-as 1\nneighbor 10.9.9.8 shutdown\nneighbor interface Et7 peer-group G",
			nil, []string{"10.9.9.9 is down", "the neighbour on Ethernet7 is down"},
		},
	} {
		t.Run(tt.text, func(t *testing.T) {
			sw := boot(t, leaf)
			conn, _ := connect(t, sw, "http")
			read := func() health.State {
				return health.Read(t.Context(), begin(t, conn), eos.Driver().Syntax, sw.Running())
			}
			before := read()
			configure(t, sw, tt.text)
			now := read()
			if diff := cmp.Diff([][]string{tt.since, tt.down}, [][]string{faultsIn(now.Since(before)), faultsIn(now.Faults())}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatCannotBeComparedFails(t *testing.T) {
	seen := health.Record{Items: map[string]health.Item{"10.0.0.1": {}}}
	for _, tt := range []struct {
		before, now health.Record
		faults      []string
	}{
		{health.Record{Error: "timeout"}, health.Record{}, []string{"the BGP sessions could not be read when the state was saved, so they cannot be compared"}},
		{seen, health.Record{Unsupported: "no such command"}, []string{"cannot read the BGP sessions: no such command"}},
		{health.Record{Unsupported: "no such command"}, health.Record{Unsupported: "no such command"}, nil},
	} {
		state := func(bgp health.Record) health.State {
			return health.State{"bgp": bgp, "mlag": {}, "lldp": {}, "links": {}}
		}
		if diff := cmp.Diff(tt.faults, faultsIn(state(tt.now).Since(state(tt.before)))); diff != "" {
			t.Error(diff)
		}
	}
}
