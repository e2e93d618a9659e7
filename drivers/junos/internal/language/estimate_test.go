package language

import (
	"strings"
	"testing"

	"goproxy/drivers"
)

const storedConfig = `version 21.4R1;
system {
    host-name sw1;
    ntp {
        server 192.0.2.1 prefer;
    }
    max-configurations-on-flash 5;
}
policy-options {
    policy-statement P {
        term a {
            from protocol bgp;
            then accept;
        }
        term b {
            then reject;
        }
    }
}
`

func TestEstimate(t *testing.T) {
	for text, want := range map[string]string{
		"set system host-name sw1\nset system ntp server 192.0.2.1\nset policy-options policy-statement P term a then accept": "",
		"system { host-name sw2; }":                                             "[edit system] - host-name sw1; + host-name sw2;",
		"set system ntp server 192.0.2.1 key 1":                                 "[edit system ntp] - server 192.0.2.1 prefer; + server 192.0.2.1 prefer key 1;",
		"delete system ntp server 192.0.2.1":                                    "[edit system] - ntp { - server 192.0.2.1 prefer; - }",
		"system { replace: ntp { server 192.0.2.2; } }":                         "[edit system ntp] - server 192.0.2.1 prefer; + server 192.0.2.2;",
		"deactivate system host-name":                                           "[edit system] - host-name sw1; + inactive: host-name sw1;",
		"set policy-options policy-statement P term a from protocol static":     "[edit policy-options policy-statement P term a] - from protocol bgp; + from protocol [ bgp static ];",
		"set policy-options policy-statement P term a then reject":              "[edit policy-options policy-statement P term a] - then accept; + then reject;",
		"rename policy-options policy-statement P to policy-statement Q":        "? rename policy-options policy-statement P to policy-statement Q",
		"set system max-configurations-on-flash 5\ndelete system no-such-thing": "",
		"set system max-configurations-on-flash 9": "[edit system] + max-configurations-on-flash 9; " +
			"[edit system] ? max-configurations-on-flash 9; ## it may replace the other value, or add to it",
	} {
		commands, err := Syntax{}.Split(text + "\n")
		if err != nil {
			t.Fatal(err)
		}
		e, _ := offline{}.Estimate(storedConfig, drivers.Candidate{Texts: [][]drivers.Command{commands}})
		if got := strings.Join(strings.Fields(e.Diff+" "+e.Doubts), " "); got != want || want == "" && e.Proposed != storedConfig {
			t.Errorf("%s\n got %s\nwant %s\n%s", text, got, want, e.Proposed)
		}
	}
}

func TestOnlyTheOfflineSyntaxEstimates(t *testing.T) {
	if _, estimates := any(Syntax{}).(drivers.Estimator); estimates {
		t.Error("a real device's plan would be outlined by an estimate")
	}
}

func FuzzEstimate(f *testing.F) {
	f.Add(storedConfig, "insert policy-options policy-statement P term b before term a\n")
	f.Add("set a b [ c d ]\n", "a { delete: b c; [ x ]; }\n")
	f.Fuzz(func(_ *testing.T, stored, text string) {
		running, _ := offline{}.Reprint(stored)
		if commands, err := (Syntax{}).Split(text); err == nil {
			_, _ = offline{}.Estimate(running, drivers.Candidate{Texts: [][]drivers.Command{commands}})
		}
	})
}
