package rollout

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// TestTheExampleFabricOwnsItsConfig gives each story two spines and an MLAG pair, sw3 and sw4.
func TestTheExampleFabricOwnsItsConfig(t *testing.T) {
	t.Parallel()
	stories := rig.NewAtOnce(t, 2)
	defer stories.Wait()
	for name, story := range map[string]func(*fabric){
		"what leaves pillar leaves the switches": whatLeavesPillarLeavesTheSwitches,
		"a VLAN that a port is in stays":         aVLANThatAPortIsInStays,
		"a user added by hand is drift":          aUserAddedByHandIsDrift,
		"an empty pillar file removes nothing":   anEmptyPillarFileRemovesNothing,
		"a held switch takes one request":        aHeldSwitchTakesOneRequest,
	} {
		stories.Run(name, func(t *testing.T) { story(newFabric(t, 4)) })
	}
}

// wantLost checks that, since the mark, the named switches have lost just the lines with a text, and the others nothing.
func (f *fabric) wantLost(texts map[string][]string) {
	f.T.Helper()
	losers := fates{}
	for id, lost := range texts {
		want := f.marks[id].running
		for _, text := range lost {
			if !strings.Contains(want, text) {
				f.T.Fatalf("%s never had %q:\n%s", id, text, want)
			}
			want = strings.Replace(want, text, "", 1)
		}
		if got := f.lab.Switch(id).Running(); got != want {
			f.T.Errorf("%s runs:\n%s\nwant:\n%s", id, got, want)
		}
		losers[id] = changed
	}
	f.want(untouched, losers)
}

func whatLeavesPillarLeavesTheSwitches(f *fabric) {
	removeVLAN := f.edit("pillar/site.sls", "  120: database\n", "  120: database\n  130: backup\n")
	f.Expect(0, "", "apply", "-t", "*")
	f.mark()

	removeVLAN()
	f.edit("pillar/site.sls", "  20: deny udp any any eq tftp\n", "")
	f.Expect(0, "-vlan 130", "apply", "-t", "*", "--test")
	f.want(untouched, nil)
	f.Expect(0, "-vlan 130", "apply", "-t", "*")
	lost := []string{"vlan 130\n   name backup\n!\n", "   20 deny udp any any eq tftp\n"}
	f.wantLost(map[string][]string{"sw3": lost, "sw4": lost})

	// The leaves lose their second spine, whose sessions are up.
	f.edit("pillar/fabric.sls", "for spine in spines", "for spine in spines[:1]")
	f.Expect(1, "without a saved plan", "apply", "-t", "*")
	f.want(untouched, nil)
	f.Expect(0, "", "apply", "--plan", f.savePlan())
	neighbour := func(address string) []string {
		return []string{"   neighbor " + address + " peer group UNDERLAY\n", "   neighbor " + address + " remote-as 4200000001\n"}
	}
	f.wantLost(map[string][]string{"sw3": neighbour("10.254.0.14"), "sw4": neighbour("10.254.0.18")})
	f.Expect(0, "", "plan", "-t", "*")
}

// EOS creates an access port's VLAN, so one run would otherwise remove it and the next bring it back.
func aVLANThatAPortIsInStays(f *fabric) {
	f.edit("pillar/site.sls", "  110: web\n", "")
	f.Expect(0, "", "apply", "-t", "*")
	f.wantLost(map[string][]string{"sw3": {"   name web\n"}, "sw4": {"   name web\n"}})
	f.Expect(0, "", "apply", "-t", "*")
	f.want(untouched, nil)
}

func aUserAddedByHandIsDrift(f *fabric) {
	const guest = "username guest privilege 15 nopassword"
	f.Run()
	f.Await(0, "", "status")
	f.Expect(0, "", "apply", "-t", "*", "--test")
	f.wantDrift("false")

	_, err := f.lab.Switch("sw2").Exec("configure", guest, "end", "copy running-config startup-config")
	testkit.Must(f.T, err)
	f.mark()
	f.Expect(0, "-username guest", "apply", "-t", "*", "--test")
	f.Await(0, `(?s)"drift": false.*"drift": true.*"drift": false.*"drift": false`, "status", "--out", "json")

	f.Expect(0, "-username guest", "apply", "-t", "*")
	f.wantLost(map[string][]string{"sw2": {guest + "\n"}})
	f.wantDrift("false")
}

func anEmptyPillarFileRemovesNothing(f *fabric) {
	files, err := filepath.Glob(filepath.Join(f.Dir, "pillar", "*"))
	if err != nil || len(files) < 5 {
		f.T.Fatalf("the pillar files are %v, %v", files, err)
	}
	for _, file := range files {
		text := testkit.ReadFile(f.T, file)
		testkit.Must(f.T, os.Truncate(file, 0))
		for _, flags := range [][]string{nil, {"--commit-per", "state"}} {
			if printed := f.Do(append([]string{"apply", "-t", "*"}, flags...)...); printed.Has(0, "") {
				f.T.Errorf("%v succeeded with an empty %s: %v", flags, filepath.Base(file), printed)
			}
			f.want(untouched, nil)
		}
		testkit.WriteFile(f.T, file, text)
	}
}

func aHeldSwitchTakesOneRequest(f *fabric) {
	f.Run()
	f.Await(0, "", "status")
	var requests atomic.Int64
	f.lab.Switch("sw3").Inject(func(fault.Request) fault.Fault {
		requests.Add(1)
		return fault.Fault{}
	})
	for _, flags := range [][]string{nil, {"--test"}} {
		fewest := int64(100)
		for range 4 { // the first job learns; one that is held up for a second asks again, and so does a keep-alive
			before := requests.Load()
			f.Expect(0, `Succeeded: 9\n`, append([]string{"apply", "-d", "sw3"}, flags...)...)
			fewest = min(fewest, requests.Load()-before)
		}
		if fewest != 1 {
			f.T.Errorf("%v took %d requests", flags, fewest)
		}
	}
}
