package sources

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/source/git/gittest"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

const pushHooks = "webhooks:\n  fetch: {token: " + rig.Token + ", fetch: true}\n" +
	"  apply: {token: " + rig.Token + ", function: state.apply, devices: {payload: device}}\n"

// statesRepo returns a repository whose highstate is VLAN 20, and the settings that serve it with so many seconds between fetches.
func statesRepo(t *testing.T, interval float64) (*gittest.Repo, string) {
	repo := gittest.New(t)
	repo.Commit("master", gittest.Files{"top.sls": "base: {'*': [vlan]}\n", "vlan.sls": rig.VLANState("20")})
	return repo, fmt.Sprintf("fileserver_backend: [gitfs]\ngitfs_remotes: ['%s']\ngitfs_update_interval: %g\n", repo.URL(), interval)
}

func pushVLAN(repo *gittest.Repo, number string) string {
	return repo.Commit("master", gittest.Files{"vlan.sls": rig.VLANState(number)})
}

func askAPI(t *testing.T, method, url, body string, status int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testkit.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+rig.Token)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if testkit.Must(t, err); response.StatusCode != status {
		t.Fatalf("%s gave %d, want %d: %s", url, response.StatusCode, status, text)
	}
	return string(text)
}

func awaitVLANs(s *rig.Fleet, i int, want string) {
	s.T.Helper()
	var got string
	testkit.WaitFor(s.T, func() bool {
		got = strings.Join(regexp.MustCompile(`(?m)^vlan \S+`).FindAllString(s.Switches[i].Running(), -1), " ")
		return got == want
	}, func() any { return got })
}

func TestADaemonFetchesForAPushAndNotForAJob(t *testing.T) {
	s := rig.NewFleet(t, 1)
	repo, settings := statesRepo(t, 3600)
	s.Write("goproxy.yml", rig.Settings+rig.API+settings+pushHooks)
	url := s.Run().Await(`url=(\S+)\n`)
	server := rig.Instance{Daemon: &rig.Daemon{T: t}, URL: url}

	second, fetches := pushVLAN(repo, "30"), repo.Fetches()
	for range 3 {
		server.Expect(0, "vlan 20", "apply", "-d", "sw1", "--test")
	}
	if repo.Fetches() != fetches {
		t.Errorf("three jobs have made %d fetches", repo.Fetches()-fetches)
	}
	askAPI(t, http.MethodPost, url+"/v1/hooks/fetch", "{}", http.StatusOK)
	server.Expect(0, "(?s)vlan 30.*at commit "+second, "apply", "-d", "sw1", "--test")

	// A command on the daemon's host runs what it would without the daemon.
	third := pushVLAN(repo, "40")
	saved := filepath.Join(s.Dir, "vlan.plan")
	s.Expect(3, "vlan 40", "plan", "-d", "sw1", "--save", saved)
	if !strings.Contains(testkit.ReadFile(t, saved), `"revision": "`+third) {
		t.Errorf("the plan lacks the commit %s: %s", third, testkit.ReadFile(t, saved))
	}

	fourth := pushVLAN(repo, "50")
	askAPI(t, http.MethodPost, url+"/v1/hooks/apply", `{"ref": "refs/heads/master", "after": "`+fourth+`", "device": "sw1"}`, http.StatusAccepted)
	awaitVLANs(s, 0, "vlan 50")
	s.Expect(0, "(?s)"+fourth+".*"+third+".*"+second, "jobs", "--out", "json")
}

func TestAnOutageOfGitStopsChangesButNoReadOrUndo(t *testing.T) {
	s := rig.NewFleet(t, 1)
	repo, settings := statesRepo(t, 3600)
	s.Write("goproxy.yml", rig.Settings+rig.API+settings+pushHooks)
	repo.SetDown(true)
	s.Expect(2, "no copy", "run")
	repo.SetDown(false)
	d := s.Run()
	url := d.Await(`url=(\S+)\n`)
	server := rig.Instance{Daemon: d, URL: url}
	server.Expect(0, "vlan 20", "apply", "-d", "sw1")

	pushed := pushVLAN(repo, "30")
	repo.SetDown(true)
	askAPI(t, http.MethodPost, url+"/v1/hooks/fetch", "{}", http.StatusBadGateway)
	server.Expect(1, "does not go by its older data", "apply", "-d", "sw1")
	s.Expect(1, "does not go by its older data", "render", "-d", "sw1")
	s.Expect(1, "does not go by its older data", "call", "-d", "sw1", "pillar.items")
	s.Expect(1, `repo.git +failing +\w+ +\d+s +20`, "status")
	s.Expect(1, `"sources": \{`, "status", "--out", "json")
	if metrics := askAPI(t, http.MethodGet, url+"/metrics", "", http.StatusOK); !regexp.MustCompile(`goproxy_source_up\{.*repo.git"\} 0`).MatchString(metrics) {
		t.Error(metrics)
	}
	s.Expect(0, "the login comes from older data", "call", "-d", "sw1", "net.facts")
	s.Expect(0, "True", "call", "-d", "sw1", "net.rollback")
	awaitVLANs(s, 0, "")

	// A push's job waits until its commit can be had.
	askAPI(t, http.MethodPost, url+"/v1/hooks/apply", `{"ref": "refs/heads/master", "after": "`+pushed+`", "device": "sw1"}`, http.StatusAccepted)
	d.Await("waits, and is tried again")
	repo.SetDown(false)
	awaitVLANs(s, 0, "vlan 30")
	s.Expect(0, "repo.git +ok +"+pushed, "status")
}

func TestADaemonFollowsTheInventoryInGit(t *testing.T) {
	s := rig.NewFleet(t, 2)
	repo := gittest.New(t)
	login := func(id string) string { return testkit.ReadFile(t, filepath.Join(s.Dir, "pillar", id+".sls")) }
	repo.Commit("master", gittest.Files{"top.sls": "base: {sw1: [sw1]}\n", "sw1.sls": login("sw1"), "sw2.sls": login("sw2")})
	s.Write("goproxy.yml", rig.Settings+"pillar_roots: {}\ngit_pillar_update_interval: 1\next_pillar: [git: ['master "+repo.URL()+"']]\n")
	d := s.Run()

	repo.Commit("master", gittest.Files{"top.sls": "base: {sw1: [sw1\n"})
	d.Await("the fleet stays as it was")
	repo.Commit("master", gittest.Files{"top.sls": "base: {sw2: [sw2]}\n"})
	d.Await("device=sw2 state=up")
	if got := s.Expect(0, `sw2 +up`, "status"); strings.Contains(got.Stdout, "sw1") {
		t.Errorf("sw1 has stayed: %s", got.Stdout)
	}
}

func TestAWebhookReachesADeviceThatIsNewInNetBox(t *testing.T) {
	s := rig.NewFleet(t, 2)
	nb := netboxtest.New(t, netboxtest.Options{})
	add := func(id string, vlan int) {
		nb.AddSwitch(netboxtest.Switch{Name: id, Address: "127.0.0.1/8", Platform: "eos", Context: value.NewDict("vlan", vlan)})
	}
	add("sw1", 20)
	s.Write("salt/vlan.sls", rig.VLANState("{{ grains.netbox.config_context.vlan }}"))
	s.Write("goproxy.yml", rig.Settings+rig.API+pushHooks+fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s}\n", nb.URL, netboxtest.Token))
	url := s.Run().Await(`url=(\S+)\n`)
	add("sw2", 30)
	askAPI(t, http.MethodPost, url+"/v1/hooks/apply", `{"device": "sw2"}`, http.StatusAccepted)
	awaitVLANs(s, 1, "vlan 30")
}

func TestAPushReachesEveryInstanceOfACluster(t *testing.T) {
	t.Parallel()
	s := rig.NewClusterSite(t, 2)
	repo, settings := statesRepo(t, 3600)
	s.Shared = settings + pushHooks
	s.Write("goproxy.yml", s.Settings(""))
	east, west := s.StartBoth()

	pushed := pushVLAN(repo, "30")
	askAPI(t, http.MethodPost, east.URL+"/v1/hooks/apply", `{"ref": "refs/heads/master", "after": "`+pushed+`", "device": "sw2"}`, http.StatusAccepted)
	awaitVLANs(s.Fleet, 1, "vlan 30")

	// Only west hears of this one, and east is asked for the job.
	pushed = pushVLAN(repo, "40")
	askAPI(t, http.MethodPost, west.URL+"/v1/hooks/fetch", "{}", http.StatusOK)
	east.Expect(0, "", "apply", "-t", "*")
	awaitVLANs(s.Fleet, 0, "vlan 40")
	awaitVLANs(s.Fleet, 1, "vlan 30,40")
	s.Expect(0, "(?s)ok +"+pushed+".*ok +"+pushed, "status")
	east.Expect(0, pushed, "jobs", "--out", "json")
}
