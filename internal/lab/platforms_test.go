package lab

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSwitchesTakeThePlatformsInTurn(t *testing.T) {
	_, values := start(t, Options{Dir: t.TempDir(), Count: 4, Platform: "nxos, junos,eos", Transport: "gnmi"})
	want := map[string]login{"sw1": {"nxos", "https"}, "sw2": {"junos", "ssh"}, "sw3": {"eos", "gnmi"}, "sw4": {"nxos", "https"}}
	if diff := cmp.Diff(want, values.Logins); diff != "" || values.CAFile == "" || values.Fingerprint == "" {
		t.Errorf("%+v (-want +got):\n%s", values, diff)
	}
}
