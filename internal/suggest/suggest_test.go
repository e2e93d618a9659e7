package suggest

import "testing"

func TestIsTypo(t *testing.T) {
	for _, test := range []struct {
		name, known string
		want        bool
	}{
		{"state.aply", "state.apply", true},
		{"net.loadconfig", "net.load_config", true},
		{"net.laod_config", "net.load_config", true},
		{"ntp.get_servers", "ntp.set_servers", false},
		{"net.get_config", "net.load_config", false},
		{"pyeapi.get_config", "pyeapi.config", false},
		{"net.commits", "net.commit", false},
		{"", "net.commit", false},
	} {
		if got := IsTypo(test.name, test.known); got != test.want {
			t.Errorf("%s for %s: got %v", test.name, test.known, got)
		}
	}
}
