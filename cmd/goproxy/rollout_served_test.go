package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	readerToken = "fedcba9876543210"
	rolloutAPI  = "api: {listen: '127.0.0.1:0', tokens: {ci: {token: " + heldToken + ", role: write}, viewer: {token: " + readerToken + ", role: read}}}\n"
)

// editSyslog puts the good change in the tree, where it is drift.
func (f *fabric) editSyslog() { f.edit("pillar/site.sls", "192.0.2.14", "192.0.2.15") }

func (f *fabric) wantDrift(json string) {
	f.t.Helper()
	f.await(0, fmt.Sprintf(`(?s)("drift": %s.*){4}`, json), "status", "--out", "json")
}

// rollOutByCommands has a bad change stopped, and a good one planned, made and rolled back.
func (f *fabric) rollOutByCommands() {
	before, waves := f.marks, []string{"--canary", "1", "--pause", "10ms", "--never-together", "mlag:domain"}
	mend := f.breakBGP()
	f.expect(1, "the check 'bgp' failed.*the change was undone", append(verified("-t", "*"), waves...)...)
	f.want(untouched, fates{"sw1": undone})
	f.lastJob("rollout.apply.* 1 failed, 3 skipped")
	mend()

	f.expect(0, "", "plan", "-t", "*")
	f.wantDrift("false")
	f.editSyslog()
	plan := f.savePlan()
	f.lastJob("rollout.plan.* 4 pending")
	f.wantDrift("true")

	f.expect(0, "", append([]string{"apply", "--plan", plan, "--verify", "--settle", "100ms"}, waves...)...)
	f.want(changed, nil)
	f.wantLine(newSyslogLine)
	f.wantPairsApart(1)
	f.wantDrift("false")

	f.expect(0, "is back, and saved", "rollback", f.lastJob("rollout.apply.* 4 changed"), "--never-together", "mlag:domain")
	f.want(restored, nil)
	f.wantRestored(before)
	f.lastJob("rollout.undo.* 4 changed")
	f.wantDrift("null")
}

func rolloutThroughTheSocket(f *fabric) {
	d := f.run()
	f.await(0, "", "status")
	f.rollOutByCommands()
	for _, function := range []string{"plan", "apply", "undo"} {
		d.await("run-ended device=sw4 .*function=rollout." + function)
	}

	// Where there is nothing to skip, the run is still a whole highstate.
	f.expect(3, "", "plan", "-t", "*")
	f.wantDrift("true")
	f.expect(0, "", "apply", "-t", "*", "--skip-unplanned")
	f.wantDrift("false")
}

func rolloutInACluster(f *fabric) {
	s := newClusterSite(f.t, 0)
	s.heldSite = f.heldSite
	s.write("goproxy.yml", s.settings(""))
	const sites = "sites: {east: 'sw[13]', west: 'sw[24]'}" // which parts the MLAG pair
	east, west := s.start(sites+", site: east"), s.start(sites+", site: west")
	for id, owner := range map[string]instance{"sw1": east, "sw2": west, "sw3": east, "sw4": west} {
		s.awaitOwner(id, owner)
	}
	f.rollOutByCommands()
	east.await("run-ended device=sw3 .*function=rollout.apply.*outcome=changed")
	west.await("run-ended device=sw4 .*function=rollout.apply.*outcome=changed")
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
	f.write("goproxy.yml", heldSettings+rolloutAPI)
	return apiCaller{f, f.run().await(`url=(\S+)\n`), token}
}

func (c apiCaller) request(method, path, body string, want int) []byte {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	said, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != want {
		c.t.Fatalf("%s %s: got %s with %s, want %d", path, body, response.Status, said, want)
	}
	return said
}

// order posts a job for all switches with the given members, and waits for its end.
func (c apiCaller) order(members string) (job apiJob) {
	c.t.Helper()
	must(c.t, json.Unmarshal(c.request(http.MethodPost, "/v1/jobs", `{"target": "*", `+members+`}`, http.StatusAccepted), &job))
	waitFor(c.t, func() bool {
		must(c.t, json.Unmarshal(c.request(http.MethodGet, "/v1/jobs/"+job.JID, "", http.StatusOK), &job))
		return job.Ended
	}, func() any { return job })
	return job
}

func rolloutThroughHTTP(f *fabric) {
	const apply = `"function": "rollout.apply", "kwargs": {"verify": true, "settle": "100ms"}, ` +
		`"canary": 1, "pause": "10ms", "never_together": ["mlag:domain"]`
	api, before := f.serveAPI(heldToken), f.marks
	mend := f.breakBGP()
	if job := api.order(apply); !strings.Contains(fmt.Sprint(job), "the check 'bgp' failed") {
		f.t.Errorf("%+v", job)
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
	if job := api.order(planned); !strings.Contains(fmt.Sprint(f.do("jobs", job.JID)), "the rendered text has changed") {
		f.t.Errorf("%+v", job)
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
		f.t.Errorf("%+v", job)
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
			f.t.Errorf("%s: %s", members, said)
		}
	}
	f.want(untouched, nil)
}
