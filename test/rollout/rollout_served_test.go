package rollout

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

const (
	readerToken = "fedcba9876543210"
	rolloutAPI  = "api: {listen: '127.0.0.1:0', tokens: {ci: {token: " + rig.Token + ", role: write}, viewer: {token: " + readerToken + ", role: read}}}\n"
)

// editSyslog puts the good change in the tree, where it is drift.
func (f *fabric) editSyslog() { f.edit("pillar/site.sls", "192.0.2.14", "192.0.2.15") }

func (f *fabric) wantDrift(json string) {
	f.T.Helper()
	f.Await(0, fmt.Sprintf(`(?s)("drift": %s.*){4}`, json), "status", "--out", "json")
}

// rollOutByCommands has a bad change stopped, and a good one planned, made and rolled back.
func (f *fabric) rollOutByCommands() {
	before, waves := f.marks, []string{"--canary", "1", "--pause", "10ms", "--never-together", "mlag:domain"}
	mend := f.breakBGP()
	f.Expect(1, "the check 'bgp' failed.*the change was undone", append(verified("-t", "*"), waves...)...)
	f.want(untouched, fates{"sw1": undone})
	f.lastJob("rollout.apply.* 1 failed, 3 skipped")
	mend()

	f.Expect(0, "", "plan", "-t", "*")
	f.wantDrift("false")
	f.editSyslog()
	plan := f.savePlan()
	f.lastJob("rollout.plan.* 4 pending")
	f.wantDrift("true")

	f.Expect(0, "", append([]string{"apply", "--plan", plan, "--verify", "--settle", "100ms"}, waves...)...)
	f.want(changed, nil)
	f.wantLine(newSyslogLine)
	f.wantPairsApart(1)
	f.wantDrift("false")

	f.Expect(0, "is back, and saved", "rollback", f.lastJob("rollout.apply.* 4 changed"), "--never-together", "mlag:domain")
	f.want(restored, nil)
	f.wantRestored(before)
	f.lastJob("rollout.undo.* 4 changed")
	f.wantDrift("null")
}

func rolloutThroughTheSocket(f *fabric) {
	d := f.Run()
	f.Await(0, "", "status")
	f.rollOutByCommands()
	for _, function := range []string{"plan", "apply", "undo"} {
		d.Await("run-ended device=sw4 .*function=rollout." + function)
	}

	// Where there is nothing to skip, the run is still a whole highstate.
	f.Expect(3, "", "plan", "-t", "*")
	f.wantDrift("true")
	f.Expect(0, "", "apply", "-t", "*", "--skip-unplanned")
	f.wantDrift("false")
}

func rolloutInACluster(f *fabric) {
	s := rig.NewClusterSite(f.T, 0)
	s.Fleet = f.Fleet
	s.Write("goproxy.yml", s.Settings(""))
	const sites = "sites: {east: 'sw[13]', west: 'sw[24]'}" // which parts the MLAG pair
	east, west := s.Start(sites+", site: east"), s.Start(sites+", site: west")
	for id, owner := range map[string]rig.Instance{"sw1": east, "sw2": west, "sw3": east, "sw4": west} {
		s.AwaitOwner(id, owner)
	}
	f.rollOutByCommands()
	east.Await("run-ended device=sw3 .*function=rollout.apply.*outcome=changed")
	west.Await("run-ended device=sw4 .*function=rollout.apply.*outcome=changed")
}

// apiCaller speaks to a long-lived proxy as a program of the user's would.
type apiCaller struct {
	*fabric
	url, token string
}

// apiJob is a job as the API shows it.
type apiJob struct {
	JID   string
	Ended bool
	Runs  []struct {
		Device string
		Return struct{ Comment, Diff, Fingerprint string }
	}
}

func (f *fabric) serveAPI(token string) apiCaller {
	f.Write("goproxy.yml", rig.Settings+rolloutAPI)
	return apiCaller{f, f.Run().Await(`url=(\S+)\n`), token}
}

func (c apiCaller) request(method, path, body string, want int) []byte {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.url+path, strings.NewReader(body))
	testkit.Must(c.T, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(c.T, err)
	defer response.Body.Close()
	said, err := io.ReadAll(response.Body)
	testkit.Must(c.T, err)
	if response.StatusCode != want {
		c.T.Fatalf("%s %s: got %s with %s, want %d", path, body, response.Status, said, want)
	}
	return said
}

// order posts a job for all switches with the given members, and waits for its end.
func (c apiCaller) order(members string) (job apiJob) {
	c.T.Helper()
	testkit.Must(c.T, json.Unmarshal(c.request(http.MethodPost, "/v1/jobs", `{"target": "*", `+members+`}`, http.StatusAccepted), &job))
	testkit.WaitFor(c.T, func() bool {
		testkit.Must(c.T, json.Unmarshal(c.request(http.MethodGet, "/v1/jobs/"+job.JID, "", http.StatusOK), &job))
		return job.Ended
	}, func() any { return job })
	return job
}

func rolloutThroughHTTP(f *fabric) {
	const apply = `"function": "rollout.apply", "kwargs": {"verify": true, "settle": "100ms"}, ` +
		`"canary": 1, "pause": "10ms", "never_together": ["mlag:domain"]`
	api, before := f.serveAPI(rig.Token), f.marks
	mend := f.breakBGP()
	if job := api.order(apply); !strings.Contains(fmt.Sprint(job), "the check 'bgp' failed") {
		f.T.Errorf("%+v", job)
	}
	f.want(untouched, fates{"sw1": undone})
	f.lastJob("token:ci +rollout.apply.* 1 failed, 3 skipped")
	mend()

	f.editSyslog()
	var each []string
	for _, run := range api.order(`"function": "rollout.plan"`).Runs {
		each = append(each, fmt.Sprintf(`%q: {"plan": %q}`, run.Device, run.Return.Fingerprint))
	}
	planned := apply + `, "each": {` + strings.Join(each, ", ") + `}`
	f.wantDrift("true")

	mend = f.edit(underlay, "maximum-paths 2", "maximum-paths 4")
	if job := api.order(planned); !strings.Contains(fmt.Sprint(f.Do("jobs", job.JID)), "the rendered text has changed") {
		f.T.Errorf("%+v", job)
	}
	f.want(untouched, nil)
	mend()

	jid := api.order(planned).JID
	f.want(changed, nil)
	f.wantLine(newSyslogLine)
	f.wantPairsApart(1)
	f.wantDrift("false")
	f.lastJob(jid + ".*token:ci.* 4 changed")

	api.order(`"function": "rollout.undo", "kwargs": {"job": "` + jid + `"}`)
	f.want(restored, nil)
	f.wantRestored(before)
	f.lastJob("token:ci +rollout.undo.* 4 changed")
}

func theReadRoleOnlyPlans(f *fabric) {
	f.editSyslog()
	api := f.serveAPI(readerToken)
	if job := api.order(`"function": "rollout.plan"`); strings.Count(fmt.Sprint(job), newSyslogLine) != 4 {
		f.T.Errorf("%+v", job)
	}
	for members, why := range map[string]string{
		`"function": "rollout.apply"`:                                   "call rollout.apply",
		`"function": "rollout.apply", "test": true`:                     "call rollout.apply",
		`"function": "rollout.undo", "kwargs": {"job": "1"}`:            "call rollout.undo",
		`"function": "rollout.plan", "kwargs": {"test": false}`:         "give rollout.plan this argument",
		`"function": "rollout.plan", "canary": 1`:                       "ask for waves",
		`"function": "rollout.plan", "pause": "1s"`:                     "ask for waves",
		`"function": "rollout.plan", "never_together": ["mlag:domain"]`: "ask for waves",
		`"function": "rollout.plan", "each": {"sw1": {"mods": "base"}}`: "give arguments for single devices",
	} {
		said := api.request(http.MethodPost, "/v1/jobs", `{"target": "*", `+members+`}`, http.StatusForbidden)
		if !strings.Contains(string(said), "the read role cannot "+why) {
			f.T.Errorf("%s: %s", members, said)
		}
	}
	f.want(untouched, nil)
}
