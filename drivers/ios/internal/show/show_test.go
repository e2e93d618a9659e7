package show_test

import (
	"context"
	"slices"
	"testing"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/gettertest"
	"goproxy/drivers/ios/internal/show"
)

var ios = gettertest.Platform{Name: "ios", New: func(run gettertest.Run) gettertest.Device {
	return gettertest.Device{
		Facts:   func(ctx context.Context) (drivers.Facts, error) { return show.Facts(ctx, run) },
		Getters: show.Getters(run),
	}
}}

func TestRecordingsGiveNAPALMsResults(t *testing.T) { ios.TestRecordings(t) }
func TestSamples(t *testing.T)                      { ios.TestSamples(t) }
func TestArgumentsCannotAddToACommand(t *testing.T) { ios.TestArguments(t) }
func FuzzOutput(f *testing.F)                       { ios.Fuzz(f) }

func TestArgumentsReachTheCommand(t *testing.T) {
	var sent []string
	g := show.Getters(func(_ context.Context, command string) (string, error) {
		sent = append(sent, command)
		return "", nil
	})
	_, _ = g.LLDPDetails(t.Context(), "Gi1/0/1")
	_, _ = g.Config(t.Context(), drivers.Running, getters.ConfigForm{Full: true})
	_, _ = g.Config(t.Context(), drivers.Startup, getters.ConfigForm{Full: true})
	if want := []string{"show lldp neighbors Gi1/0/1 detail", "show running-config all", "show startup-config"}; !slices.Equal(sent, want) {
		t.Errorf("sent %q, want %q", sent, want)
	}
}

func TestCutOffRowsAreErrors(t *testing.T) {
	for getter, output := range map[string]string{
		"get_arp_table":             "Internet  192.0.2.1   8   0000.5e00.53",
		"get_mac_address_table":     "  10    0000.5e00.5301    DYNAMIC     Gi0/1\n  10    0000.5e",
		"get_config":                "hostname sw1\ninterface Vl",
		"get_interfaces":            "GigabitEth",
		"get_lldp_neighbors_detail": "Chassis id: 0000.5e00.5301\n",
	} {
		run := func(context.Context, string) (string, error) { return output, nil }
		if got, err := ios.New(run).Read(t.Context(), getter); err == nil {
			t.Errorf("%s gave %v", getter, got)
		}
	}
}

func TestARPInEveryVRF(t *testing.T) {
	outputs := map[string]string{
		"show vrf": "  Name      Default RD   Protocols   Interfaces\n  oob       <not set>    ipv4        Gi0/3\n" +
			"  red       65000:1      ipv4,ipv6   Vl21\n                                     Vl22\n\n" +
			"  Platform iVRF Name      iVRF Id   Interfaces\n  __Platform_iVRF:_ID00_  0         LI3/2",
		"show arp | exclude Incomplete":         "Internet  192.0.2.1   8   0000.5e00.5301  ARPA   Vlan1",
		"show arp vrf oob | exclude Incomplete": "Internet  192.0.2.2   8   0000.5e00.5302  ARPA   GigabitEthernet0/3",
		"show arp vrf red | exclude Incomplete": "Internet  192.0.2.3   8   0000.5e00.5303  ARPA   Vlan21",
	}
	g := show.Getters(func(_ context.Context, command string) (string, error) {
		if outputs[command] == "" {
			t.Errorf("sent %q", command)
		}
		return outputs[command], nil
	})
	if table, err := getters.InEveryVRF(g).ARPTable(t.Context(), ""); err != nil || len(table) != 3 || table[2].IP != "192.0.2.3" {
		t.Errorf("got %v, %v", table, err)
	}
}

func TestAPortChannelHasItsMembers(t *testing.T) {
	g := show.Getters(func(context.Context, string) (string, error) {
		return "Port-channel1 is up, line protocol is up (connected)\n  Members in this channel: Gi1/0/1 Gi1/0/2 \n  ARP type: ARPA\n", nil
	})
	if all, err := g.Interfaces(t.Context()); err != nil || len(all) != 1 || !slices.Equal(all[0].Members, []string{"Gi1/0/1", "Gi1/0/2"}) {
		t.Errorf("got %v, %v", all, err)
	}
}
