package ios_test

import (
	"strings"
	"testing"

	"goproxy/internal/lab/internal/cisco/ciscotest"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/ios"
	"goproxy/internal/testkit"
)

func TestOrdinaryConfigIsTakenAndLoadsAgain(t *testing.T) {
	sw := start(t, ios.Options{})
	run(t, sw, "conf t\n"+testkit.ReadFile(t, "testdata/ordinary.cfg"))
	ciscotest.Holds(t, sw.Running(), "-interface range", " match dscp ef  cs5 \n", "conform-action transmit  exceed-action drop \n",
		"  police cir 1000000\n   conform-action transmit\n", "control-plane\n service-policy input LIMIT\n",
		"\"Saved  by EEM\"\n!\nevent manager applet NIGHTLY\n")
	if n := strings.Count(sw.Running(), " service-policy input EDGE\n"); n != 4 {
		t.Errorf("%d ports have the policy", n)
	}
	_, config, _ := strings.Cut(sw.Running(), "version")
	ciscotest.Holds(t, start(t, ios.Options{Config: "version" + config}).Running(), config)
}

func TestRangesClassesAndActionsAreKeptAsOnASwitch(t *testing.T) {
	for typed, want := range map[string][]string{
		"int range gi1/0/1-2\nshut\ndefault int ra gi 1/0/2 - 3":                   {"1/0/1\n shutdown\n", "1/0/2\n!"},
		"int range lo1-3\nno int range lo1-2":                                      {"Loopback3", "-Loopback1", "-Loopback2"},
		"class-map A\nclass-map match-any B\nclass-map B\nmatch any":               {"match-all A\n", "match-any B\n match any\n", "-match-all B"},
		"class-map match-any A\nno class-map A":                                    {"-class-map"},
		"class-map A\npolicy-map P\nclass class-default\nclass A":                  {" class A\n class class-default\n"},
		"event manager applet A\naction 2 wait 1\naction 10 exit\naction 2 wait 5": {"A\n action 10 exit\n action 2 wait 5\n!"},
	} {
		sw := start(t, ios.Options{})
		run(t, sw, "conf t\n"+typed)
		ciscotest.Holds(t, sw.Running(), want...)
	}
}

func TestOnlyWhatTheSimulatorLacksIsBlamedOnIt(t *testing.T) {
	const invalid = "% Invalid input detected at '^' marker."
	for line, want := range map[string]string{
		"ip sla 1":                      invalid + ciscoconfig.Unknown,
		"do show ip sla":                invalid + ciscoconfig.Unknown,
		"do show version | json":        invalid + ciscoconfig.Unknown,
		"ntp server":                    "% Incomplete command." + ciscoconfig.Unknown,
		"interface range gi1/0/2-1":     invalid + ciscoconfig.Unknown,
		"interface range lo1,gi1/0/8-9": invalid,
		"do show run int lo1":           invalid,
		"service-policy input NONE":     "% policy map NONE not configured",
	} {
		sw := start(t, ios.Options{})
		ciscotest.Holds(t, ciscotest.Type(t, sw, "conf t\nint gi1/0/1\n"+line+"\nend\n")+sw.Running(), "\n"+want+"\n", "-Loopback1")
	}
}

func TestOnePortsConfigIsShown(t *testing.T) {
	ciscotest.Holds(t, ciscotest.Type(t, start(t, ios.Options{}), "conf t\nint range gi1/0/1-2\nshut\nend\nsh run int gi1/0/2\n"),
		"(config-if-range)#shut\n", "Current configuration : 47 bytes\n!\ninterface GigabitEthernet1/0/2\n shutdown\nend\n")
}
