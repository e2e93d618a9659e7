package main

import (
	"crypto/rand"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/salt/master/mastertest"
)

func (in instance) post(path, body string, want int) {
	in.t.Helper()
	request, err := http.NewRequestWithContext(in.t.Context(), http.MethodPost, in.url+path, strings.NewReader(body))
	must(in.t, err)
	request.Header.Set("Authorization", "Bearer "+heldToken)
	response, err := http.DefaultClient.Do(request)
	must(in.t, err)
	defer response.Body.Close()
	if said, _ := io.ReadAll(response.Body); response.StatusCode != want {
		in.t.Fatalf("%s: got %s with %s, want %d", path, response.Status, said, want)
	}
}

func jobsReachTheOwner(t *testing.T) {
	s := newClusterSite(t, 3)
	s.shared = "webhooks: {vlan: {token: " + heldToken + ", devices: {payload: name}, function: net.load_config, kwargs: {text: vlan 30}}}\n"
	east, west := s.start(twoSites+", site: east"), s.start(twoSites+", site: west")
	s.awaitOwner("sw1", east)
	s.awaitOwner("sw2", west)

	s.expect(0, "vlan 10", "apply", "-t", "*")
	west.expect(0, "vlan 10,20", "call", "-d", "sw1", "net.load_config", "text=vlan 20")
	east.post("/v1/hooks/vlan", `{"name": "sw2"}`, http.StatusAccepted)
	west.await("run-ended device=sw2 .*function=net.load_config.*outcome=changed")
	east.await("run-ended device=sw1 .*function=net.load_config.*outcome=changed")
	s.wantCommits(2, 2, 1)
	if first, second := s.servers[0].Connections(), s.servers[1].Connections(); first != 1 || second != 1 {
		t.Errorf("%d and %d connections, where only the owners' are due", first, second)
	}

	s.expect(0, `(?s)hook:vlan.*token:ci.*state.apply.* 3 changed\n$`, "jobs")
	west.expect(1, "a value from the command line", "call", "-d", "sw1", "net.load_template", "template_source=vlan {{ id }}", "id=040")
	s.expect(0, `OWNER.*\nsw1 +up .*\nsw2 +up .*\n`, "status", "-d", "sw1", "-d", "sw2")
	s.expect(0, `(?s)sw1.*sw2.*sw3`, "devices")
	s.expect(2, "not in the cluster's inventory", "apply", "-d", "sw9")
	jid := regexp.MustCompile(`(\d{20}).*state.apply`).FindStringSubmatch(s.do("jobs").Stdout)[1]
	s.expect(0, "(?s)sw1.*vlan 10.*sw3.*vlan 10", "jobs", jid)
	for _, words := range [][]string{{"jobs"}, {"jobs", jid}, {"jobs", "1"}, {"status", "-d", "sw1", "-d", "sw2", "--out", "yaml"}} {
		for _, in := range []instance{east, west} {
			if diff := cmp.Diff(s.do(words...), in.do(words...)); diff != "" {
				t.Errorf("%v:\n%s", words, diff)
			}
		}
	}
	east.expect(0, `(?s)sw1.*sw2.*sw3`, "devices")
}

func outputIsThatOfOneProcess(t *testing.T) {
	s := newClusterSite(t, 2)
	commands := [][]string{
		{"call", "-d", "sw1", "test.arg", `{10: 1.0, '10': [.inf, '010', é, null]}`, "big=123456789012345678901234567890", "--out", "yaml"},
		{"call", "-t", "G@os:eos", "--batch", "1", "net.load_config", "text=snmp-server community s3cret ro", "--test", "--out", "json"},
		{"call", "-d", "sw1", "net.load_config", "text=snmp-server community s3cret ro", "test=True", "--show-secrets"},
		{"call", "-d", "sw1", "test.arg", "password=s3cret-enough"},
		{"call", "-t", "*", "--batch", "1", "--max-failures", "1", "net.load_config", "text=nonsense"},
		{"apply", "-d", "sw2", "--test"},
		{"apply", "-d", "sw1", "missing"},
		{"call", "-d", "sw1", "test.echo"},
		{"call", "-d", "sw1", "test.pign"},
		{"call", "-t", "nothing", "test.ping"},
		{"devices"},
	}
	varying := regexp.MustCompile(`goproxy: the server \S+ runs its own tree.*\n|\d{20}|[\d:.]+ ?m?s\b|Started: .*|session:/\S+|masked:\w+| +`)
	all := func(do func(...string) printed) (outputs []printed) {
		do("call", "-t", "*", "net.facts")
		for _, words := range commands {
			got := do(words...)
			outputs = append(outputs, printed{got.Code, varying.ReplaceAllString(got.Stdout, ""), varying.ReplaceAllString(got.Stderr, "")})
		}
		return outputs
	}
	s.write("goproxy.yml", heldSettings)
	want := all(s.do)
	s.write("goproxy.yml", s.settings(""))
	must(t, os.RemoveAll(filepath.Join(s.dir, "state")))
	_, west := s.startBoth()
	for way, do := range map[string]func(...string) printed{"by NATS": s.do, "by an instance": west.do} {
		if diff := cmp.Diff(want, all(do)); diff != "" {
			t.Errorf("%s:\n%s", way, diff)
		}
	}
	s.wantCommits(0, 0)
}

func jobsStopAcrossInstances(t *testing.T) {
	s := newClusterSite(t, 2)
	east, west := s.startBoth()

	// Taken by one instance, and cancelled at the other before its second batch.
	west.post("/v1/jobs", `{"target": "*", "batch": 1, "function": "test.sleep", "args": [600]}`, http.StatusAccepted)
	s.await(0, "1 running", "jobs")
	east.post("/v1/jobs/"+west.await(`job-started jid=(\d+)`)+"/cancel", "", http.StatusAccepted)
	west.await("job-ended")
	s.expect(0, "1 skipped", "jobs")

	client := s.spawn("call", "-t", "*", "test.sleep", "600")
	s.await(0, "2 running", "jobs")
	client.signal(os.Interrupt)
	if _ = client.command.Wait(); client.command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "cancelled") {
		t.Errorf("%v: %s", client.command.ProcessState, client)
	}
	if got := s.do("jobs"); got.has(0, "running|queued") {
		t.Errorf("%+v", got)
	}

	s.switches[0].Reject(func(command string) bool { return command == "vlan 10" })
	west.expect(1, "1 failed, 1 skipped", "apply", "-t", "*", "--batch", "1", "--max-failures", "1")
	s.wantCommits(0, 0)
}

func aCommandsJobIsCancelledAtAnInstance(t *testing.T) {
	s := newClusterSite(t, 2)
	in := s.start("")
	s.awaitOwner("sw2", in)
	arrived, release := s.holdCommit()
	client := s.spawn("apply", "-t", "*", "--batch", "1")
	<-arrived
	jid := regexp.MustCompile(`\d{20}`).FindString(s.do("jobs").Stdout)
	in.post("/v1/jobs/"+jid+"/cancel", "", http.StatusAccepted)
	release()
	if _ = client.command.Wait(); !strings.Contains(client.String(), "not started: the job was cancelled") || s.switches[1].Commits() > 0 {
		t.Errorf("sw2 has had %d commits: %s", s.switches[1].Commits(), client)
	}
}

func aLargeResultKeepsItsOutcome(t *testing.T) {
	s := newClusterSite(t, 1)
	s.awaitOwner("sw1", s.start(""))
	var noise strings.Builder // which does not compress
	for noise.Len() < 3<<19 {
		noise.WriteString(rand.Text())
	}
	s.write("salt/noise.txt", noise.String())
	s.expect(0, "not kept.*max_payload", "call", "-d", "sw1", "cp.get_file_str", "salt://noise.txt")
	s.expect(1, "not started.*maximum payload", "call", "-d", "sw1", "test.echo", noise.String())
}

func aScheduleRunsOnce(t *testing.T) {
	s := newClusterSite(t, 2)
	s.shared = "schedule: {vlans: {function: state.apply, hours: 1, run_on_start: true}}\n"
	east, west := s.startBoth()
	east.await("run-ended device=sw1 .*outcome=changed")
	west.await("run-ended device=sw2 .*outcome=changed")
	east.stop()
	west.stop()
	s.expect(0, `^JID.*\n(.*schedule:vlans.* 1 changed\n){2}$`, "jobs")
	s.wantCommits(1, 1)
}

func aMastersJobRunsOnce(t *testing.T) {
	s := newClusterSite(t, 2)
	m := &minionSite{heldSite: s.heldSite, salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(s.dir, "pki"))
	m.setPillar(0)
	m.setPillar(1)
	s.shared = m.salt.Config() + "devices: [sw1, sw2]\nacceptance_wait_time: 0.2\npki_dir: " + filepath.Join(s.dir, "pki") + "\n"
	east, west := s.startBoth()
	s.await(0, "(?s)joined.*joined", "status")
	m.salt.AwaitSubscribers(2)

	jid := m.salt.Send(m.salt.Seal(addVLAN("*", 30)))
	m.returned(m.salt.AwaitReturn(jid, "sw1"), 0, "vlan 30")
	m.returned(m.salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
	east.stop()
	west.stop()
	m.wantReturners(jid, "sw1 sw2")
	s.expect(0, jid+".* 2 changed", "jobs")
	s.wantCommits(1, 1)
}
