package nxos_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/internal/cisco/ciscotest"
	"goproxy/internal/lab/internal/ciscoconfig"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
)

func start(t *testing.T, o nxos.Options) *nxos.Switch {
	t.Helper()
	sw, err := nxos.New(o)
	testkit.Must(t, err)
	return sw
}

func run(t *testing.T, sw *nxos.Switch, script string) string {
	t.Helper()
	output, err := sw.Exec(script)
	testkit.Must(t, err)
	return output
}

func post(t *testing.T, sw *nxos.Switch, method, rollback string, commands ...string) string {
	t.Helper()
	var calls []map[string]any
	for i, command := range commands {
		calls = append(calls, map[string]any{"method": method, "params": map[string]string{"cmd": command}, "id": i + 1, "rollback": rollback})
	}
	body, err := json.Marshal(calls)
	testkit.Must(t, err)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/ins", strings.NewReader(string(body)))
	request.Header.Set("Content-Type", "application/json-rpc")
	request.SetBasicAuth("admin", "admin")
	response := httptest.NewRecorder()
	sw.ServeHTTP(response, request)
	return response.Body.String()
}

func TestConfigSurvivesARollback(t *testing.T) {
	for typed, want := range map[string][]string{
		"vlan 10-11\nvlan 20\nname x":                     {"vlan 1,10-11,20\nvlan 20\n  name x\n"},
		"int e1/1\nno sw\nip add 198.51.100.1/24":         {"Ethernet1/1\n  no switchport\n  ip address 198.51.100.1/24\n"},
		"username bo password hunter2 role network-admin": {"username bo password 5 $5$", "  role network-admin", "-hunter2"},
		"snmp-server community c ro":                      {"snmp-server community c group network-operator\n"},
		"feature bgp\nrouter bgp 1\nno feature bgp":       {"-bgp"},
		"banner motd @\nhello\n@":                         {"banner motd @\nhello\n@\n"},
	} {
		sw := start(t, nxos.Options{})
		run(t, sw, "conf t\n"+typed+"\ncheckpoint file f\nhostname other\nend\nrollback running-config file f")
		ciscotest.Holds(t, sw.Running(), append(want, "-other")...)
		ciscotest.Holds(t, run(t, sw, "show diff rollback-patch running-config file bootflash:f"), "Rollback Patch is Empty")
	}
}

func TestTerminal(t *testing.T) {
	const keys = "conf t\nrouter bgp 1\nend\ntclsh\nset fl [open \"/bootflash/f\" wb+]\nputs -nonewline $fl {vlan 5\n}\nclose $fl\ntclquit\n" +
		"show file f\nrollback running-config file bootflash:f\nshow version | i \"NXOS: version\"\n"
	ciscotest.Holds(t, ciscotest.Type(t, start(t, nxos.Options{}), keys),
		"switch(config)# router bgp 1\n                ^\n% Invalid command at '^' marker.\n",
		"{vlan 5\n> }\nswitch-tcl# ", "Exiting Tcl\nswitch# show file f\nvlan 5\n",
		"The checkpoint file was not created using checkpoint CLI\n", "\n NXOS: version 9.2(4)\nswitch# ")
}

func TestReplaceRevertsUnlessCommitted(t *testing.T) {
	now := time.Now()
	sw := start(t, nxos.Options{Now: func() time.Time { return now }})
	const replace = "configure replace bootflash:f commit-timeout 30"
	run(t, sw, "copy running-config bootflash:f\nconf t\nvlan 5\nend\n"+replace)
	ciscotest.Holds(t, sw.Running(), "vlan 1\n")
	now = now.Add(30 * time.Second)
	ciscotest.Holds(t, sw.Running(), "vlan 1,5\n")
	run(t, sw, replace+"\nconfigure replace commit")
	now = now.Add(time.Hour)
	ciscotest.Holds(t, sw.Running(), "vlan 1\n")
}

func TestAPIAfterAnError(t *testing.T) {
	for rollback, want := range map[string]string{"": "vlan 1,5\n", "continue-on-error": "vlan 1,5-6\n", "rollback-on-error": "vlan 1\n"} {
		sw := start(t, nxos.Options{})
		ciscotest.Holds(t, post(t, sw, "cli", rollback, "vlan 5", "bogus", "vlan 6"), `"result":null`, "% Invalid command")
		ciscotest.Holds(t, sw.Running(), want)
	}
}

func TestAPIAnswersAsRecorded(t *testing.T) {
	sw := start(t, nxos.Options{Name: "nxos"})
	run(t, sw, "conf t\nip domain-name domain.com")
	for name, answer := range map[string]string{
		"bogus_command":            post(t, sw, "cli", "", "bogus command"),
		"show_hostname":            post(t, sw, "cli", "", "show hostname"),
		"show_hostname_raw":        post(t, sw, "cli_ascii", "", "show hostname"),
		"logging_history_size_200": post(t, sw, "cli", "", "logging history size 200"),
	} {
		var want, got any
		testkit.Must(t, json.Unmarshal([]byte(testkit.Recording(t, "nxapi/jsonrpc_"+name+"/response.json")), &want))
		testkit.Must(t, json.Unmarshal([]byte(strings.Replace(answer, ciscoconfig.Unknown, "", 1)), &got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestRecordedConfigs(t *testing.T) {
	for name, isGood := range map[string]bool{"initial": true, "new_good": true, "merge_good": true, "merge_typo": false} {
		config := testkit.Recording(t, "diffs/nxos/"+name+".conf")
		config = regexp.MustCompile(`Ethernet\d+/\d+`).ReplaceAllString(config, "Ethernet1/1") // a port of this hardware
		if _, err := nxos.New(nxos.Options{Config: config}); (err == nil) != isGood {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRecordedRunningConfigIsTaken(t *testing.T) {
	config := regexp.MustCompile(`Ethernet1/\d+`).ReplaceAllString(ciscotest.RecordedConfig(t, "cisco_nxos"), "Ethernet1/1")
	ciscotest.Holds(t, start(t, nxos.Options{Config: config}).Running(), "\nvlan 1\n", "ip address 10.0.0.15/24\nline console\nline vty\nboot nxos")
}
