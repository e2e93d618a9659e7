package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/backup"
	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const community = "s3cretcommunity"

// edit changes a switch by hand, and takes a backup.
func edit(s *rig.Fleet, i int, lines ...string) {
	s.T.Helper()
	_, err := s.Switches[i].Exec(append([]string{"configure"}, lines...)...)
	testkit.Must(s.T, err)
	s.Expect(0, `1 new version, \d unchanged, 0 failed`, "backup", "-t", "*")
}

// threeVersions gives sw1 three versions, and sw2 one.
func threeVersions(s *rig.Fleet) {
	s.Expect(0, `^Backup of 2 devices: 2 new versions, 0 unchanged, 0 failed\n`, "backup", "-t", "*")
	edit(s, 0, "interface Ethernet1", "description café \u202eup", "snmp-server community "+community+" ro")
	edit(s, 0, "interface Ethernet2", "description second")
}

// checkReads asks each question of those versions.
func checkReads(t *testing.T, do func(words ...string) rig.Printed) {
	t.Helper()
	for _, c := range []struct {
		words   string
		code    int
		pattern string
	}{
		{"list", 0, `\nsw1 +3 .*\nsw2 +1 `},
		{"list -d sw1", 0, `\n3 .* outside .*\n2 .*\n1 .* first `},
		{"list -d sw1 --out yaml", 0, `^- number: 3\n`},
		{"list -d gone", 2, `gone: .*has no backup`},
		{"show -d sw1", 0, `(?s)description second.*masked`},
		{"show 2 -d sw1 --show-secrets", 0, community},
		{"show 4 -d sw1", 2, `from 1 to 3 are kept`},
		{"show 2001-01-01 -d sw1", 2, `the oldest that is kept is from`},
		{"show soon -d sw1", 2, `"soon" names no version`},
		{"show 0s -d sw1 --out json", 0, `"number": 3`},
		{"diff -d sw1", 0, `from version 2 .*\nto   version 3 .*\n\n +interface Ethernet2\n +\+   description second\n$`},
		{"diff 1 -d sw1", 0, `(?s)\+snmp-server community.*café \\u202eup.*second`},
		{"diff 2 1 -d sw1 --show-secrets", 0, `-snmp-server community ` + community},
		{"diff -d sw2", 2, `no change to show`},
		{"diff -d sw1 -d sw2", 2, `about one device`},
		{"blame descr -d sw1", 0, `\n1 or earlier .* interface Ethernet1\n2 .* outside .* description café \\u202eup\n.*Ethernet2\n3 .* description second\n`},
		{"blame second --at 2 -d sw1", 1, `version 2 has no such line`},
		{"blame -d sw1 --show-secrets", 2, `only for`},
		{"search -i SECOND", 0, `^sw1: interface Ethernet2 > description second\n$`},
		{"search café --all-versions", 0, `^sw1 \(versions 2-3\): interface Ethernet1 > description café \\u202eup\n$`},
		{"search hostname --out json", 0, `(?s)"device": "sw1".*"device": "sw2"`},
		{"search " + community[:4], 1, `^$`},
		{"search second -d sw1 -d gone", 2, `(?s)second.*gone: .*1 device was not searched`},
		{"search (", 2, `missing closing`},
	} {
		got := do(append([]string{"backup"}, strings.Fields(c.words)...)...)
		if !got.Has(c.code, c.pattern) || strings.Contains(got.Stdout+got.Stderr, community) && !strings.Contains(c.words, "--show-secrets") {
			t.Errorf("%s\n got %+v\nwant exit %d with %s", c.words, got, c.code, c.pattern)
		}
	}
}

func TestReadingNeedsNoSwitchTreeOrVault(t *testing.T) {
	s := rig.NewFleet(t, 2)
	threeVersions(s)
	s.Servers[1].Close()
	s.Expect(1, `0 new versions, 1 unchanged, 1 failed\n\nFailed:\n    sw2: `, "backup", "-t", "*")
	requests := s.Switches[0].Requests()
	s.Expect(0, `^sw2: hostname sw2\n$`, "backup", "search", "^hostname", "-t", "*2")
	s.Expect(0, `hostname sw2`, "backup", "show", "-t", "*2")

	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "pillar")))
	s.Write("goproxy.yml", rig.Settings+"token: sdb://nowhere/token\n")
	checkReads(t, s.Do)
	if s.Switches[0].Requests() != requests {
		t.Error("the switch was contacted")
	}
}

func TestReadingThroughAServer(t *testing.T) {
	const readToken = "fedcba9876543210"
	s := rig.NewFleet(t, 2)
	threeVersions(s)
	s.Write("goproxy.yml", rig.Settings+strings.Replace(rig.API, "tokens: {", "tokens: {noc: {token: "+readToken+", role: read}, ", 1))
	url := s.Run("-d", "sw2").Await(`url=(\S+)\n`)
	as := func(token string) func(...string) rig.Printed {
		return func(words ...string) rig.Printed {
			return rig.RunIn(t, map[string]string{"GOPROXY_SERVER": url, "GOPROXY_TOKEN": token}, words...)
		}
	}
	checkReads(t, as(rig.Token))
	for words, code := range map[string]int{"list": 0, "list -t *2": 0, "list -t I@a:b": 2, "show": 2, "diff": 2, "blame": 2, "search a": 2, "restore 1 --test": 2} {
		if !strings.Contains(words, "-t ") {
			words += " -d sw1"
		}
		if got := as(readToken)(strings.Fields("backup " + words)...); !got.Has(code, `sw2|VERSION|the read role cannot`) {
			t.Errorf("%s: %+v", words, got)
		}
	}
}

func TestReadingAndRestoringInACluster(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	_, west := s.StartBoth()
	s.Expect(0, `0 failed`, "backup", "-t", "*")
	s.Expect(0, ``, "apply", "-d", "sw1")
	s.Expect(0, `0 failed`, "backup", "-t", "*")
	s.Expect(0, `\+vlan 10\n$`, "backup", "diff", "-d", "sw1")
	west.Expect(0, `^sw1: vlan 10\n$`, "backup", "search", "^vlan 10", "-t", "sw*")
	s.Expect(0, `-vlan 10`, "backup", "restore", "1", "-d", "sw1")
	west.Expect(1, `^$`, "backup", "search", "^vlan 10")
}

func TestListTellsOfLostVersions(t *testing.T) {
	s := rig.NewFleet(t, 1)
	dir := statedir.Dir(filepath.Join(s.Dir, "state"))
	for n := range 70 {
		_, _, err := backup.Open(dir.Unsynced(), "sw1").Add(backup.Version{}, backup.NewConfig(fmt.Sprintln("vlan", n), strings.TrimSpace))
		testkit.Must(t, err)
	}
	testkit.Must(t, os.WriteFile(dir.Place("backup-packs", "sw1 33"), []byte("damaged"), 0o600))
	s.Expect(0, `sw1: a damaged record has lost versions: 33-64`, "backup", "list")
	s.Expect(0, `sw1: a damaged record has lost versions: 33-64`, "backup", "list", "-d", "sw1")
}
