package ios_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/internal/cisco/ciscotest"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/ios"
	"goproxy/internal/testkit"
)

func start(t *testing.T, o ios.Options) *ios.Switch {
	t.Helper()
	sw, err := ios.New(o)
	testkit.Must(t, err)
	return sw
}

func run(t *testing.T, sw *ios.Switch, script string) string {
	t.Helper()
	output, err := sw.Exec(script)
	testkit.Must(t, err)
	return output
}

func TestConfigIsPrintedAsTheSwitchKeepsIt(t *testing.T) {
	for typed, want := range map[string][]string{
		"int gi 1/0/1\ndesc a  b\nshut\nmtu 1500":                 {"GigabitEthernet1/0/1\n description a  b\n shutdown\n!"},
		"int lo0\nshut\nno shut\nntp server 192.0.2.1":            {"interface Loopback0\n!", "\nntp server 192.0.2.1\n"},
		"logging buf 9000\nlogging buffered 8000\nno logging con": {"-9000", "logging buffered 8000\nno logging console\n"},
		"ip domain-name a.example\nlogging 192.0.2.2":             {"ip domain name a.example", "-example.com", "logging host 192.0.2.2"},
		"username bo priv 5 secret hunter2\nusername bo priv 7":   {"username bo privilege 7 secret 9 $9$", "-hunter2"},
		"vlan 20,3\nname x":            {"vlan 3\n name x\n!\nvlan 20\n name x\n"},
		"banner motd #\nend\n  two\n#": {"banner motd ^C\nend\n  two\n^C\n"},
		"ip access-list ext A\npermit ip any any\n5 deny ip any any": {"extended A\n 5 deny ip any any\n 10 permit ip any any\n"},
		"ip access-list st A\npermit any\ndeny any\nno 10":           {"standard A\n 20 deny any\n"},
		"int g1/0/2\nsw trunk all vlan 1-3\nsw trunk all vlan add 4": {" switchport trunk allowed vlan 1-4\n"},
		"router bgp 1\nnei 192.0.2.3 remote-as 2\nno nei 192.0.2.3":  {"router bgp 1\n!"},
	} {
		sw := start(t, ios.Options{})
		run(t, sw, "conf t\n"+typed)
		ciscotest.Holds(t, sw.Running(), want...)
		run(t, sw, "copy run flash:now")
		ciscotest.Holds(t, run(t, sw, "show archive config differences system:running-config flash:now"), "!No changes were found")
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	for _, line := range []string{
		"ntp servr 192.0.2.1", "vlan 4095", "vlan ,", "hostname", "no", "s x", "interface Gi9/9", "no interface Gi1/0/1", "banner motd #open", "show version",
	} {
		if _, err := start(t, ios.Options{}).Exec("configure terminal", line); err == nil {
			t.Errorf("%q was taken", line)
		}
	}
}

func TestTerminalCarriesOnAfterAnError(t *testing.T) {
	sw := start(t, ios.Options{Name: "a"})
	ciscotest.Holds(t, ciscotest.Type(t, sw, "conf t\nntp servr x\nhostname b\nint lo1\nend\ncopy run start\n\n"),
		"a(config)#ntp servr x\n              ^\n% Invalid input detected at '^' marker."+ciscoconfig.Unknown+"\n\na(config)#hostname b\n",
		"b(config-if)#end\nb#copy run start\nDestination filename [startup-config]? \nBuilding configuration...\n[OK]\nb#")
	ciscotest.Holds(t, sw.Startup(), "hostname b\n", " by admin\n")
}

func TestFileIsWrittenMergedAndDeleted(t *testing.T) {
	sw := start(t, ios.Options{Name: "a"})
	const keys = "tclsh\nputs [open \"flash:f\" w+] {\rvlan 7\rbogus\rvlan 8\r}\rtclquit\ncopy flash:f running-config\n\ndelete flash:f\n\n\n"
	ciscotest.Holds(t, ciscotest.Type(t, sw, keys), "+>vlan 7\n", "+>}\na(tcl)#tclquit\n", "bogus\n^\n% Invalid input",
		"Delete filename [f]? \nDelete bootflash:/f? [confirm]\n")
	ciscotest.Holds(t, sw.Running(), "vlan 7\n!\nvlan 8\n")
	if files := sw.Files(); len(files) > 0 {
		t.Errorf("left %q", files)
	}
}

func TestTclSubstitutes(t *testing.T) {
	got := run(t, start(t, ios.Options{}), `tclsh
set f [open "flash:f" w]; puts -nonewline $f "\$a \[b\] \003\x41\n"; puts $f {$c {d}}; close $f
puts "$missing"
tclquit
more flash:f`)
	ciscotest.Holds(t, got, "can't read \"missing\": no such variable\n$a [b] \x03A\n$c {d}\n")
}

func TestReplaceIsUndoneOnlyIfAsked(t *testing.T) {
	sw := start(t, ios.Options{})
	run(t, sw, "tclsh\n"+`puts [open flash:f w] "hostname new\nbogus\nend"`)
	_, err := sw.Exec("configure replace flash:f force revert trigger error")
	if err == nil {
		t.Fatal("a bad line was taken")
	}
	ciscotest.Holds(t, err.Error()+sw.Running(), "successfully restored", "hostname switch")
	if _, err = sw.Exec("configure replace flash:f force"); err == nil {
		t.Fatal("a bad line was taken")
	}
	ciscotest.Holds(t, err.Error()+sw.Running(), "Rollback aborted after 5 passes", "hostname new")
}

func TestTimerRevertsUnlessConfirmed(t *testing.T) {
	now := time.Now()
	sw := start(t, ios.Options{Now: func() time.Time { return now }})
	run(t, sw, "configure terminal revert timer 1\nvlan 5\nend\nconfigure confirm\nconfigure terminal revert timer 2\nvlan 6")
	now = now.Add(time.Minute)
	ciscotest.Holds(t, run(t, sw, "show archive config rollback timer")+sw.Running(), "Timer value: 2 min", "vlan 6")
	now = now.Add(time.Minute)
	ciscotest.Holds(t, sw.Running(), "vlan 5", "-vlan 6")
	if _, err := sw.Exec("conf t", "no archive", "end", "configure terminal revert timer 1"); err == nil || sw.RevertPending() {
		t.Error("the timer ran without an archive")
	}
}

func TestConfigCanCutAccess(t *testing.T) {
	for _, cut := range []string{"int g0/0\nshutdown", "int g0/0\nno ip address", "line vty 0 4\ntransport input none"} {
		sw := start(t, ios.Options{})
		ciscotest.Type(t, sw, "conf t\nvlan 5\n"+cut+"\nvlan 6\nend\n")
		ciscotest.Holds(t, sw.Running(), "vlan 5", "-vlan 6")
	}
}

func TestFaultLosesOnlyTheReply(t *testing.T) {
	sw := start(t, ios.Options{})
	sw.Inject(func(r fault.Request) fault.Fault {
		if r.Commands[0] == "vlan 5" {
			return fault.Fault{Kind: fault.Drop, After: true}
		}
		return fault.Fault{}
	})
	ciscotest.Type(t, sw, "conf t\nvlan 5\nvlan 6\nend\n")
	ciscotest.Holds(t, sw.Running(), "vlan 5", "-vlan 6")
	if n := sw.Requests(); n != 2 {
		t.Errorf("counted %d requests", n)
	}
}

func TestRecordedConfigsGiveTheRecordedDiff(t *testing.T) {
	recorded := func(name string) string { // on this hardware's ports
		return regexp.MustCompile(`Ethernet(\d)`).ReplaceAllString(testkit.Recording(t, "diffs/ios/"+name), "Ethernet1/0/$1")
	}
	if _, err := ios.New(ios.Options{Config: recorded("new_typo.conf")}); err == nil {
		t.Error("the typo was taken")
	}
	sw := start(t, ios.Options{Config: recorded("initial.conf")})
	run(t, sw, `tclsh`+"\n"+`puts [open flash:f w] "`+strings.NewReplacer("\n", `\n`, "$", `\$`).Replace(recorded("new_good.conf"))+`"`)
	got := run(t, sw, "show archive config differences system:running-config flash:f")
	if want := "!Contextual Config Diffs:\n" + recorded("new_good.diff"); strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestRecordedRunningConfigIsTaken(t *testing.T) {
	config := regexp.MustCompile(`Ethernet(\d)\d*`).ReplaceAllString(ciscotest.RecordedConfig(t, "cisco_iosxe"), "Ethernet1/0/1")
	ciscotest.Holds(t, start(t, ios.Options{Config: config}).Running(), "\n certificate ca 01\n", "\tquit\n", "line vty 5 15\n login local\n")
}
