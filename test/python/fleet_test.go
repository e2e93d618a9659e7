package python

import (
	"fmt"
	"strings"
	"testing"
)

// `make scale` does the same with 1,000 devices.
func TestEachDeviceSeesOnlyItsOwnState(t *testing.T) {
	s := newFleet(t, 12, "python_workers: 3\n")
	s.Write("salt/_modules/ledger.py", `
SEEN = []

def note():
    SEEN.append(__grains__["id"])
    __context__.setdefault("seen", []).append(__grains__["id"])

def tell():
    return ",".join(SEEN) + " " + ",".join(__context__["seen"])
`)
	s.Write("salt/ledger.jinja", "snmp-server location {{ salt['ledger.tell']() }}\n")
	s.Write("salt/vlan.sls", "{% do salt['ledger.note']() %}\nledger: {netconfig.managed: [template_name: salt://ledger.jinja]}\n")
	s.Run()
	for range 2 {
		s.Expect(0, ``, "apply", "-t", "*")
		for i, sw := range s.Switches {
			if own := fmt.Sprintf("\nsnmp-server location sw%[1]d sw%[1]d\n", i+1); !strings.Contains(sw.Running(), own) || sw.Commits() != 1 {
				t.Fatalf("after %d commits, sw%d lacks %q:\n%s", sw.Commits(), i+1, own, sw.Running())
			}
		}
	}
}

func TestSaltsModulesNeedSalt(t *testing.T) {
	s := newFleet(t, 1, "python_modules: [no_such_module]\n")
	expect(s, call(2, `^goproxy: \S*goproxy.yml:4: python_modules: no_such_module: ImportError: (Salt's own modules need Salt|this Salt has no)[^\n]*\n$`, "test.ping"))
}
