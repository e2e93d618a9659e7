package sources

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

func TestAHooksJobOutlastsAnOutageOfGit(t *testing.T) {
	for name, c := range map[string]struct{ hook, first string }{
		"a target":   {"target: 'I@role:leaf'", ""},
		"pillar":     {"pillar: {role: {payload: role}}", ""},
		"a roll-out": {"target: '*', canary: 1", "vlan 30"},
		"kept apart": {"target: '*', never_together: [role]", "vlan 30"},
	} {
		t.Run(name, func(t *testing.T) {
			s := rig.NewFleet(t, 2)
			repo, settings := statesRepo(t, 1)
			s.Write("pillar/top.sls", "base: {sw1: [sw1, role], sw2: [sw2, role]}\n")
			s.Write("pillar/role.sls", "role: {{ 'leaf' if grains.id == 'sw2' else 'spine' }}\n")
			s.Write("goproxy.yml", rig.Settings+rig.API+settings+"webhooks:\n  push: {token: "+rig.Token+", function: state.apply, "+c.hook+"}\n")
			d := s.Run()
			pushed := pushVLAN(repo, "30")
			repo.SetDown(true)
			askAPI(t, http.MethodPost, d.Await(`url=(\S+)\n`)+"/v1/hooks/push", `{"ref": "master", "after": "`+pushed+`", "role": "leaf"}`, http.StatusAccepted)
			d.Await("waits, and is tried again")
			if name == "pillar" { // the choice is stored with the job
				d.Stop()
				repo.SetDown(false)
				d = s.Run()
			}
			repo.SetDown(false)
			d.Await("msg=job-ended")
			awaitVLANs(s, 1, "vlan 30")
			awaitVLANs(s, 0, c.first)
		})
	}
}

func TestAHooksJobOutlastsAnOutageOfAnHTTPPillar(t *testing.T) {
	s := rig.NewFleet(t, 2)
	var isDown atomic.Bool
	server := startCMDB(t, func(w http.ResponseWriter, r *http.Request) {
		if isDown.Load() {
			w.WriteHeader(http.StatusNotImplemented) // which is not asked again at once
			return
		}
		fmt.Fprintf(w, `{"own": %q}`, r.URL.Path[1:])
	})
	s.Write("goproxy.yml", rig.Settings+rig.API+"ext_pillar: [http_json: {url: '"+server.URL+"/%s'}]\n"+
		"webhooks:\n  edit: {token: "+rig.Token+", function: state.apply, target: 'I@own:sw2'}\n")
	d := s.Run()
	s.Await(0, "(?s)sw1 +up.*sw2 +up", "status")
	isDown.Store(true)
	askAPI(t, http.MethodPost, d.Await(`url=(\S+)\n`)+"/v1/hooks/edit", "{}", http.StatusAccepted)
	d.Await("waits, and is tried again")
	isDown.Store(false)
	d.Await("msg=job-ended")
	awaitVLANs(s, 1, "vlan 10")
	awaitVLANs(s, 0, "")
}

func TestAnOutageOfNetBoxLosesNoHookAndStopsNoRead(t *testing.T) {
	s := rig.NewFleet(t, 2)
	nb := netboxtest.New(t, netboxtest.Options{})
	for _, id := range []string{"sw1", "sw2"} {
		nb.AddSwitch(netboxtest.Switch{Name: id, Address: "127.0.0.1/8", Platform: "eos", Context: value.NewDict("own", id)})
	}
	s.Write("goproxy.yml", rig.Settings+rig.API+fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s}\n", nb.URL, netboxtest.Token)+
		"webhooks:\n  edit: {token: "+rig.Token+", function: state.apply, target: 'G@netbox:config_context:own:sw2'}\n")
	d := s.Run()
	s.Expect(0, "True", "call", "-t", "*", "test.ping")
	nb.SetDown(true)
	s.Expect(0, "only on the daemon's devices", "call", "-t", "*", "test.ping")
	d.Await(`source-changed source="netbox.* error=`)
	askAPI(t, http.MethodPost, d.Await(`url=(\S+)\n`)+"/v1/hooks/edit", "{}", http.StatusAccepted)
	nb.SetDown(false)
	awaitVLANs(s, 1, "vlan 10")
	awaitVLANs(s, 0, "")
}

func TestCommandsBesideAMinionLeaveSourcesToItsMaster(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	useSaltsFiles(s.Fleet)
	repo, settings := statesRepo(t, 3600)
	repo.Commit("master", map[string]string{"_modules/own.star": "def one():\n    return 1\n"})
	s.Write("master", settings+"ext_pillar: [cmd_yaml: 'touch ran; echo {}']\n")
	s.Join()
	s.Expect(0, "vlan 20", "apply", "-d", "sw1")
	s.Expect(0, "True", "call", "-t", "G@os:eos", "test.ping")
	s.Expect(1, "leave 'gitfs' to that master.*--from-master", "apply", "-d", "other")
	if _, err := os.Stat(filepath.Join(s.Dir, "ran")); err == nil || repo.Fetches() > 0 {
		t.Errorf("commands have made %d fetches, or have run the master's command: %v", repo.Fetches(), err)
	}
	s.Expect(0, "vlan 20", "render", "-d", "sw1")
}

func TestSchedulesGoOnOnceNetBoxIsBack(t *testing.T) {
	s := rig.NewFleet(t, 1)
	nb := netboxtest.New(t, netboxtest.Options{})
	nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8", Platform: "eos"})
	s.Write("goproxy.yml", rig.Settings+fmt.Sprintf("ext_pillar: [netbox: {api_url: '%s/api', api_token: %s}]\n", nb.URL, netboxtest.Token)+
		"schedule: {states: {function: state.apply, seconds: 1}}\n")
	d := s.Run()
	awaitVLANs(s, 0, "vlan 10")
	nb.SetDown(true)
	d.Await("outcome=failed")
	s.Expect(1, `sw1 +up`, "status")
	s.SetLogin(0, "timeout: 30") // so that the schedules are read again
	d.Await("no scheduled job runs on this device")
	s.Write("salt/vlan.sls", rig.VLANState("20"))
	nb.SetDown(false)
	awaitVLANs(s, 0, "vlan 10,20")
}
