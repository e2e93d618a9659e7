package show_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/getters"
)

func answering(reply func(command string) string) show.Switch {
	return standIn(new([]string), func(command string, _ drivers.Encoding) string { return reply(command) })
}

func TestAFeatureThatIsOffIsEmpty(t *testing.T) {
	for reason, isEmpty := range map[string]func(show.Switch) (bool, error){
		"BGP inactive": func(s show.Switch) (bool, error) {
			all, err := s.BGPNeighbors(t.Context())
			return len(all) == 0, err
		},
		"LLDP is not enabled": func(s show.Switch) (bool, error) {
			all, err := s.LLDPNeighbors(t.Context())
			return len(all) == 0, err
		},
		"Unavailable command (not supported on this hardware platform)": func(s show.Switch) (bool, error) {
			mlag, err := s.MLAG(t.Context())
			return !mlag.Active, err
		},
	} {
		for _, form := range []string{"% REASON", `{"errors": ["REASON"]}`} {
			refusing := func(reason string) show.Switch {
				return answering(func(string) string { return strings.Replace(form, "REASON", reason, 1) })
			}
			if empty, err := isEmpty(refusing(reason)); !empty || err != nil {
				t.Errorf("%s as %s: empty is %v, with the error %v", reason, form, empty, err)
			}
			if _, err := isEmpty(refusing("Authorization denied")); err == nil {
				t.Errorf("%s as %s: a denial passed for it", reason, form)
			}
		}
	}
}

func TestAnInactiveFamilyHidesNoOther(t *testing.T) {
	all, err := answering(func(command string) string {
		if strings.Contains(command, "ipv6") {
			return "% BGP inactive"
		}
		return `{"vrfs": {"default": {"peerList": [{"peerAddress": "10.0.0.1", "state": "Established"}]}}}`
	}).BGPNeighbors(t.Context())
	if err != nil || len(all) != 1 || len(all[0].Peers) != 1 || !all[0].Peers[0].Up {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestMLAG(t *testing.T) {
	got, err := answering(func(command string) string {
		if command == "show mlag" {
			return `{"state": "active", "negStatus": "connected", "peerLinkStatus": "up", "localIntfStatus": "up"}`
		}
		return `{"interfaces": {
			"1": {"localInterface": "Port-Channel1", "localInterfaceStatus": "up", "status": "active-full"},
			"2": {"localInterface": "Port-Channel2", "localInterfaceStatus": "up", "status": "active-partial"},
			"3": {"localInterface": "Port-Channel3", "localInterfaceStatus": "down", "status": "active-partial"}}}`
	}).MLAG(t.Context())
	must(t, err)
	want := getters.MLAG{Active: true, Connected: true, PeerLinkUp: true, LocalInterfaceUp: true, Ports: []getters.MLAGPort{
		{ID: "1", Name: "Port-Channel1", Up: true, Full: true}, {ID: "2", Name: "Port-Channel2", Up: true}, {ID: "3", Name: "Port-Channel3"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
