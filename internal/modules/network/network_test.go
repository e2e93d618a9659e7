package network_test

import (
	"strings"
	"testing"

	"goproxy/internal/modules/moduletest"
	"goproxy/internal/modules/network"
	"goproxy/proxy"
	"goproxy/value"
)

func TestResultsMatchSalt(t *testing.T) {
	moduletest.Replay(t, network.Module(), "testdata/salt.jsonl")
}

func TestAnInvalidSubnetGetsANote(t *testing.T) {
	result := moduletest.NewSite(t, nil, network.Module()).Device.Run(t.Context(), proxy.Request{
		Function: "network.ip_in_subnet", Args: value.Args{Positional: []any{"10.0.0.1", "10.0.0.1/8"}},
	})
	if result.Value != false || !strings.Contains(strings.Join(result.Notes, "\n"), "10.0.0.1/8 has host bits set") {
		t.Errorf("got %v, %v, with notes %q", result.Value, result.Err, result.Notes)
	}
}
