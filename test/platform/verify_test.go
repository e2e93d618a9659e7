package platform

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/ios"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// mixedLab has a switch of each platform, named after its driver, with BGP sessions that are up.
func mixedLab(t *testing.T) (*rig.Fleet, map[string]*bench) {
	fleet, benches, top := rig.BuildFleet(t, 0), map[string]*bench{}, "base:\n"
	for _, p := range platforms(t) {
		if p.driver == "nxos_ssh" {
			continue
		}
		texts, ok := peeringOf(p.driver)
		if !ok {
			texts.base = "interface Ethernet1\nno switchport\nip address 10.0.0.0/31\nrouter bgp 65000\nneighbor 10.0.0.1 remote-as 65001\n"
		}
		if p.driver == "ios" { // under the same name it would have the Nexus's serial number
			p.start = func(config string, now func() time.Time) (simulator, error) {
				return ios.New(ios.Options{Name: "sw2", Config: config, Now: now})
			}
		}
		b := newBench(t, p)
		b.succeed(b.verifies(texts.base)...)
		login, err := os.ReadFile(filepath.Join(b.Dir, "pillar/proxy.sls"))
		testkit.Must(t, err)
		fleet.Write("pillar/"+p.driver+".sls", string(login))
		benches[p.driver], top = b, top+"  "+p.driver+": ["+p.driver+"]\n"
	}
	fleet.Write("pillar/top.sls", top)
	return fleet, benches
}

func TestVerifyNamesWhatIsLostOnAMixedLab(t *testing.T) {
	t.Parallel()
	fleet, benches := mixedLab(t)
	change := func(driver, text string) { benches[driver].succeed(benches[driver].load(text)...) }
	wantFaults := func(want []string, words ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "goproxy", append(words, "-c", fleet.Dir)...)
		said, err := command.Output()
		if command.ProcessState.ExitCode() != 1 {
			t.Errorf("%q ended with %v", words, err)
		}
		faults, _, _ := strings.Cut(string(said), "\n\n")
		if diff := cmp.Diff(want, strings.Split(faults, "\n")); diff != "" {
			t.Errorf("%s\n%s", diff, said)
		}
	}
	file := filepath.Join(fleet.Dir, "before.json")
	fleet.Expect(0, `No failure on 4 devices`, "verify", "-t", "*", "--save", file)
	fleet.Expect(0, `not checked: .*\(ios, junos\)\nNo failure on 4 devices since `, "verify", "--since", file)

	change("eos", "interface Ethernet1\nshutdown\n")
	change("ios", "router bgp 65000\n neighbor 10.0.0.1 remote-as 65009\n")
	change("nxos", "router bgp 65000\n  vrf red\n    neighbor 10.0.0.1\n      shutdown\n")
	change("junos", "set interfaces ge-0/0/2 disable\n")
	wantFaults([]string{
		"eos: bgp: 10.0.0.1 was up, and is down",
		"eos: links: Ethernet1 was up, and is shut (with it: the LLDP neighbour peer-ethernet1 (Ethernet1) on Ethernet1)",
		"ios: bgp: 10.0.0.1 was up, and is down",
		"junos: bgp: 10.0.0.1 in VRF red was up, and is down",
		"junos: links: ge-0/0/2 was up, and is shut (with it: ge-0/0/2.0, the LLDP neighbour neighbour2 (ge-0/0/0) on ge-0/0/2)",
		"nxos: bgp: 10.0.0.1 in VRF red was up, and is down",
	}, "verify", "--since", file)
	wantFaults([]string{"eos: bgp: 10.0.0.1 is down", "ios: bgp: 10.0.0.1 is down", "junos: bgp: 10.0.0.1 in VRF red is down"}, "verify", "-t", "*") // what is shut is no fault by itself

	var junit struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Device  string  `xml:"classname,attr"`
			Check   string  `xml:"name,attr"`
			Skipped *string `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(fleet.Expect(1, "", "verify", "--since", file, "--out", "junit").Stdout), &junit))
	var skipped []string
	for _, c := range junit.Cases {
		if c.Skipped != nil {
			skipped = append(skipped, c.Device+" "+c.Check)
		}
	}
	if junit.Failures != 6 || len(junit.Cases) != 16 || !slices.Equal(skipped, []string{"ios mlag", "junos mlag"}) {
		t.Errorf("got %+v", junit)
	}
}
