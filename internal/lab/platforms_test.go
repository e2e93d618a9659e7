package lab

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSwitchesTakeThePlatformsInTurn(t *testing.T) {
	_, values := start(t, Options{Dir: t.TempDir(), Count: 4, Platform: "nxos, junos,eos", Transport: "gnmi"})
	first, second := values.Logins["sw1"].SSHPort, values.Logins["sw4"].SSHPort
	if first == 0 || second == 0 || first == second {
		t.Errorf("the nxos switches have the SSH ports %d and %d, want one each", first, second)
	}
	want := map[string]login{"sw1": {"nxos", "https", first}, "sw2": {"junos", "ssh", 0}, "sw3": {"eos", "gnmi", 0}, "sw4": {"nxos", "https", second}}
	if diff := cmp.Diff(want, values.Logins); diff != "" || values.CAFile == "" || values.Fingerprint == "" {
		t.Errorf("%+v (-want +got):\n%s", values, diff)
	}
}
