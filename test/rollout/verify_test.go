package rollout

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func configure(t *testing.T, s *rig.Fleet, i int, text string) {
	t.Helper()
	_, err := s.Switches[i].Exec(strings.Split("configure\n"+text+"\nend", "\n")...)
	testkit.Must(t, err)
}

func TestVerifyRunsTheUsersChecks(t *testing.T) {
	s := rig.NewFleet(t, 1)
	file := filepath.Join(s.Dir, "before.json")
	checks := func(text string) {
		s.Write("pillar/top.sls", "base: {sw1: [sw1, checks]}")
		s.Write("pillar/checks.sls", "rollout: {checks: {"+text+"}}")
	}
	configure(t, s, 0, "vlan 10-18\nsnmp-server community s3cretword ro")
	const vlans = "vlans: {function: napalm.call, args: [get_vlans], path: out, as_before: 10%}"
	checks(vlans + ", old: {function: snmp.config, path: out, match: {community: {_mode: strict}}}, up: {function: net.facts, path: out, match: {hostname: '^sw'}}")
	said := s.Expect(1, `sw1: old: snmp.config gave '<masked:.*not expected\n\n.*\nvlans: not checked: as_before .*\n.* 4 passed, 1 failed, 2 not made`, "verify", "-d", "sw1", "--save", file)
	saved, err := os.ReadFile(file)
	if testkit.Must(t, err); strings.Contains(string(saved)+said.Stdout, "s3cretword") {
		t.Errorf("%s\n%s", said.Stdout, saved)
	}
	configure(t, s, 0, "no vlan 18")
	s.Expect(0, `old: not checked: it failed before too`, "verify", "--since", file)
	configure(t, s, 0, "no vlan 17\nhostname other")
	s.Expect(1, `vlans: the size of napalm.call at out was 10, and is 8, which is not within 10%\n.*up: net.facts gave 'other' at out:hostname, which does not match '\^sw'`,
		"verify", "--since", file)

	checks("up: {function: test.echo, args: [5], match: '>7'}")
	s.Expect(1, `there was nothing to change, but the check 'up' failed`, "apply", "-d", "sw1", "--verify")
	checks(vlans)
	s.Expect(0, `(?s)not checked: as_before.*Already configured|Already configured.*not checked: as_before`, "apply", "-d", "sw1", "--verify")
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_source: no vlan 11-13]}")
	s.Expect(1, `was 8, and is 5, which is not within 10%; the change was undone`, "apply", "-d", "sw1", "--verify", "--settle", "0s")
	checks("v: {function: test.ping, as_before: 10}")
	s.Expect(1, `as_before must be a percentage`, "verify", "-d", "sw1")
	checks("v: {function: rollout.verify, expect: 1}")
	s.Expect(1, `a check cannot run the checks`, "verify", "-d", "sw1")
}

func TestVerifyMindsItsFile(t *testing.T) {
	s := rig.NewFleet(t, 3)
	file, other := filepath.Join(s.Dir, "before.json"), filepath.Join(s.Dir, "other.json")
	s.Expect(0, "3 devices is saved", "verify", "-t", "*", "--save", file)
	raw, err := os.ReadFile(file)
	testkit.Must(t, err)
	saved := string(raw)
	for text, want := range map[string]string{
		saved[:len(saved)/2]: `line \d+: the file is damaged`, "vlan 10\n": "not a file that",
		strings.Replace(saved, `"version": 1`, `"version": 2`, 1): "has version 2",
		strings.Replace(saved, `"is": "up"`, `"is": "upp"`, 1):    "damaged",
		strings.Replace(saved, `"items"`, `"item"`, 1):            "damaged",
	} {
		s.Write("other.json", text)
		s.Expect(2, want, "verify", "--since", other)
		s.Expect(2, "only a saved state is overwritten", "verify", "-t", "*", "--save", other)
	}
	s.Write("other.json", "\ufeff"+strings.ReplaceAll(saved, "\n", "\r\n"))
	s.Expect(0, "No failure on 3 devices since", "verify", "--since", other)
	s.Expect(2, "it is the file of --since", "verify", "--since", file, "--save", file)
	s.Expect(0, "2 devices are in the saved state and not in this target", "verify", "--since", file, "-d", "sw1")

	s.Write("pillar/top.sls", "base: {sw1: [sw1], sw2: [sw2]}")
	testkit.Must(t, s.Servers[1].Close())
	s.Expect(1, `sw2: login: .*\nsw3: login: it is in the saved state, and the target no longer finds it\n\nFailures on 2 of 3`, "verify", "--since", file)
	s.Expect(1, "was not written", "verify", "-d", "sw2", "--save", file)
	s.Expect(0, "No failure on 1 device since", "verify", "--since", file, "-d", "sw1")
}

func TestAScheduledVerifyHasAMetric(t *testing.T) {
	s := rig.NewFleet(t, 2)
	configure(t, s, 1, "router bgp 65000\nneighbor 10.9.9.9 remote-as 65001")
	s.Write("goproxy.yml", rig.Settings+strings.Replace(rig.API, "role: write", "role: noc", 1)+
		"schedule: {health: {function: rollout.verify, hours: 1, run_on_start: true}}\n")
	d := s.Run()
	url := d.Await(`url=(\S+)`)
	var metrics string
	for end := time.Now().Add(time.Minute); strings.Count(metrics, "\ngoproxy_device_failed_checks{") < 2 && time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/metrics", nil)
		testkit.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+rig.Token)
		reply, err := http.DefaultClient.Do(request)
		testkit.Must(t, err)
		body, _ := io.ReadAll(reply.Body)
		reply.Body.Close()
		metrics = string(body)
	}
	if !strings.Contains(metrics, "goproxy_device_failed_checks{device=\"sw1\"} 0\ngoproxy_device_failed_checks{device=\"sw2\"} 1\n") {
		t.Error(metrics)
	}
	s.Expect(1, "sw2: bgp: 10.9.9.9 is down", "verify", "-t", "*")
	s.Write("token", rig.Token)
	if said := rig.RunIn(t, nil, "verify", "-t", "*", "--server", url, "--token-file", filepath.Join(s.Dir, "token")); !said.Has(1, "sw2: bgp: 10.9.9.9 is down") {
		t.Errorf("as noc: %+v", said)
	}
	d.Stop()
}
