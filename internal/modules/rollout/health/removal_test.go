package health_test

import (
	"slices"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/modules/rollout/health"
)

func TestARemovalIsExcusedOnlyByAPlan(t *testing.T) {
	for text, want := range map[string][]string{
		"router bgp 65000\nno neighbor 10.0.0.1": {"BGP session 10.0.0.1"},
		"no mlag configuration":                  {"MLAG on Port-Channel5", "the MLAG peering"},
		"interface Ethernet2\nno channel-group":  {"interface Ethernet2", "interface Port-Channel5", "MLAG on Port-Channel5"},
	} {
		for _, planned := range [][]string{nil, want[:len(want)-1], want} {
			sw, twin := boot(t, leaf), boot(t, leaf)
			configure(t, twin, text)
			conn, _ := connect(t, sw, "http")
			device, configs := begin(t, conn), drivers.Configs{Running: sw.Running(), Proposed: twin.Running()}
			if got, err := health.TakenDown(t.Context(), device, eos.Driver().Syntax, configs); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q takes down %q, %v; want %q", text, got, err, want)
			}
			change := health.Change{Configs: configs, Removals: []drivers.Configs{configs}}
			if planned != nil {
				change.Planned = func(name string) bool { return slices.Contains(planned, name) }
			}
			baseline, err := health.Take(t.Context(), device, eos.Driver().Syntax, change)
			must(t, err)
			configure(t, sw, text)
			findings := baseline.Check(t.Context(), device)
			if failed := slices.ContainsFunc(findings, func(f health.Finding) bool { return f.Failed }); failed != (len(planned) < len(want)) {
				t.Errorf("%q with a plan of %q: %+v", text, planned, findings)
			}
		}
	}
}
