package history

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"goproxy/internal/backup"
	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestRestoreIsAnOrdinaryChange(t *testing.T) {
	s := rig.NewFleet(t, 2)
	s.Expect(0, ``, "backup", "-t", "*")
	then := time.Now().Add(time.Second).Truncate(time.Second)
	time.Sleep(time.Until(then)) // a time stands for its whole second
	s.Expect(0, ``, "apply", "-t", "*")
	s.Write("salt/vlan.sls", "{% broken")
	checkVLAN := func(want bool) {
		t.Helper()
		for _, sw := range s.Switches {
			if strings.Contains(sw.Startup(), "vlan 10") != want {
				t.Fatal(sw.Startup())
			}
		}
	}
	restore := []string{"backup", "restore", then.Add(-time.Second).Format(time.RFC3339), "-t", "*"}
	s.Expect(2, `numbers its own versions`, "backup", "restore", "1", "-t", "*")
	s.Expect(1, `name the version`, "call", "-d", "sw1", "backup.restore", "version=")
	s.Expect(0, `2 devices get this line: .*\n +-vlan 10`, append(restore, "--test")...)
	checkVLAN(true)
	done := s.Expect(0, `2 devices got this line`, append(restore, "--verify", "--settle", "0s")...)
	checkVLAN(false)
	s.Expect(0, ``, "rollback", regexp.MustCompile(`goproxy rollback (\d+)`).FindStringSubmatch(done.Stderr)[1])
	checkVLAN(true)
}

func TestBlameNamesTheJob(t *testing.T) {
	s := rig.NewFleet(t, 1)
	do := func(user string, words ...string) {
		t.Helper()
		if got := rig.RunIn(t, map[string]string{"USER": user}, append(words, "-d", "sw1", "-c", s.Dir)...); got.Code != 0 {
			t.Fatal(got)
		}
	}
	do("ann", "apply", "--comment", "CHG-1")
	s.Expect(0, `\n2 .* ann +\d{20} .* CHG-1 +vlan 10\n$`, "backup", "blame", "^vlan 10", "-d", "sw1")
	do("bob", "backup", "restore", "1")
	do("eve", "backup", "restore", "2", "--comment", "CHG-2")
	s.Expect(0, `\n4 .* eve +\d{20} .* CHG-2 +vlan 10\n$`, "backup", "blame", "^vlan 10", "-d", "sw1")
}

func TestRestoreIsGuarded(t *testing.T) {
	s := rig.NewFleet(t, 1)
	s.Expect(0, ``, "backup", "-d", "sw1")
	log := backup.Open(statedir.Dir(s.Dir+"/state"), "sw1")
	_, first, err := log.Latest()
	testkit.Must(t, err)
	restore := func(driver, text string, flags ...string) []string {
		config := backup.NewConfig(text, strings.NewReplacer("from-old-pillar", "***").Replace)
		version, _, err := log.Add(backup.Version{Time: time.Now(), Driver: driver}, config)
		testkit.Must(t, err)
		return append([]string{"backup", "restore", strconv.Itoa(version.Number), "-d", "sw1"}, flags...)
	}
	with := func(lines string) string {
		return strings.Replace(first.Text, "hostname sw1\n", "hostname sw1\n"+lines, 1)
	}
	before := s.Switches[0].Running()
	s.Expect(1, `is a config of junos`, restore("junos", "system {\n}\n")...)
	noUser := regexp.MustCompile(`(?m)^username admin .*\n`).ReplaceAllString(first.Text, "")
	s.Expect(1, `would take away the user admin`, restore("eos", noUser)...)
	s.Expect(0, `-username admin`, restore("eos", noUser, "--allow-lockout", "--test")...)
	if got := s.Expect(0, `\+vlan 7`, restore("eos", with("vlan 7\n   name from-old-pillar\n"), "--test")...); strings.Contains(got.Stdout, "old-pillar") {
		t.Error(got.Stdout)
	}
	if s.Switches[0].Running() != before {
		t.Error("the switch was changed")
	}
	s.Expect(1, `(?s)still differs from it.*-vlan 8-9.*goproxy rollback`, restore("eos", with("vlan 8-9\nvlan 9\n   name nine\n"))...)
}
