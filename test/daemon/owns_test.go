package daemon

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
)

func owning(text, patterns string) string {
	return fmt.Sprintf("{netconfig.managed: [template_source: %q, owns: %s]}", text, patterns)
}

func TestAHeldDeviceWithOwnedConfigTakesOneRequest(t *testing.T) {
	s := newSettledSite(t, eos.Options{})
	s.setStates(
		loads("ip access-list EARLY\n 10 permit ip any any\nip access-list PLAIN\n permit tcp any any"),
		owning("vlan 10\nvlan 20", "['vlan *']"), loads("vlan 30"),
		owning("ip access-list EDGE\n remark web\n permit tcp any any eq 80\n deny ip any any", "['ip access-list *']"),
		owning("ip route 10.0.0.0 255.0.0.0 192.0.2.1", "['ip route *']"), // the switch prints a prefix
	)
	s.apply(`changed=3`)
	s.apply(`Succeeded: 5\n`)
	for _, flags := range [][]string{nil, {"--test"}} {
		fewest := 100
		for range 3 { // a job that is held up for a second asks again, and so does a keep-alive
			_, requests := s.apply(`Succeeded: 5\n`, flags...)
			fewest = min(fewest, requests)
		}
		if fewest != 1 {
			t.Errorf("%v took %d requests", flags, fewest)
		}
	}
}

func TestNothingThatGoesStaleBetweenJobsIsHidden(t *testing.T) {
	s, random := newSettledSite(t, eos.Options{}), rand.New(rand.NewPCG(3, 4))
	other, stale := 30, false
	for range 30 {
		switch random.IntN(4) {
		case 0:
			s.edit("vlan 99")
			stale = true
		case 1: // only the other state's text changes
			if !stale {
				other, stale = 70-other, true
			}
		}
		s.setStates(owning("vlan 10\nvlan 20", "['vlan *']"), loads(fmt.Sprint("vlan ", other)))
		if !stale {
			s.apply(`Succeeded: 2\n`, fmt.Sprint("--test=", random.IntN(2) == 0))
			continue
		}
		s.apply(`-vlan`, "--test")
		s.apply(`changed=`)
		if want := fmt.Sprintf("\nvlan 10,20,%d\n", other); !strings.Contains(s.sw.Running(), want) {
			t.Fatalf("the switch lacks %q:\n%s", want, s.sw.Running())
		}
		stale = false
	}
}
