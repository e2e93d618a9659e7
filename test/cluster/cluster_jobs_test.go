package cluster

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
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func post(in rig.Instance, path, body string, want int) {
	in.T.Helper()
	request, err := http.NewRequestWithContext(in.T.Context(), http.MethodPost, in.URL+path, strings.NewReader(body))
	testkit.Must(in.T, err)
	request.Header.Set("Authorization", "Bearer "+rig.Token)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(in.T, err)
	defer response.Body.Close()
	if said, _ := io.ReadAll(response.Body); response.StatusCode != want {
		in.T.Fatalf("%s: got %s with %s, want %d", path, response.Status, said, want)
	}
}

func jobsReachTheOwner(t *testing.T) {
	s := rig.NewClusterSite(t, 3)
	s.Shared = "webhooks: {vlan: {token: " + rig.Token + ", devices: {payload: name}, function: net.load_config, kwargs: {text: vlan 30}}}\n"
	east, west := s.Start(rig.TwoSites+", site: east"), s.Start(rig.TwoSites+", site: west")
	s.AwaitOwner("sw1", east)
	s.AwaitOwner("sw2", west)

	s.Expect(0, "vlan 10", "apply", "-t", "*")
	west.Expect(0, "vlan 10,20", "call", "-d", "sw1", "net.load_config", "text=vlan 20")
	post(east, "/v1/hooks/vlan", `{"name": "sw2"}`, http.StatusAccepted)
	west.Await("run-ended device=sw2 .*function=net.load_config.*outcome=changed")
	east.Await("run-ended device=sw1 .*function=net.load_config.*outcome=changed")
	wantCommits(s, 2, 2, 1)
	if first, second := s.Servers[0].Connections(), s.Servers[1].Connections(); first != 1 || second != 1 {
		t.Errorf("%d and %d connections, where only the owners' are due", first, second)
	}

	s.Expect(0, `(?s)hook:vlan.*token:ci.*state.apply.* 3 changed +\* +- +-\n$`, "jobs")
	west.Expect(1, "a value from the command line", "call", "-d", "sw1", "net.load_template", "template_source=vlan {{ id }}", "id=040")
	s.Expect(0, `OWNER.*\nsw1 +up .*\nsw2 +up .*\n`, "status", "-d", "sw1", "-d", "sw2")
	s.Expect(0, `(?s)sw1.*sw2.*sw3`, "devices")
	s.Expect(2, "not in the cluster's inventory", "apply", "-d", "sw9")
	jid := regexp.MustCompile(`(\d{20}).*state.apply`).FindStringSubmatch(s.Do("jobs").Stdout)[1]
	s.Expect(0, "(?s)sw1.*vlan 10.*sw3.*vlan 10", "jobs", jid)
	for _, words := range [][]string{{"jobs"}, {"jobs", jid}, {"jobs", "1"}, {"status", "-d", "sw1", "-d", "sw2", "--out", "yaml"}} {
		for _, in := range []rig.Instance{east, west} {
			if diff := cmp.Diff(s.Do(words...), in.Do(words...)); diff != "" {
				t.Errorf("%v:\n%s", words, diff)
			}
		}
	}
	east.Expect(0, `(?s)sw1.*sw2.*sw3`, "devices")
}

func outputIsThatOfOneProcess(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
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
	all := func(do func(...string) rig.Printed) (outputs []rig.Printed) {
		do("call", "-t", "*", "net.facts")
		for _, words := range commands {
			got := do(words...)
			outputs = append(outputs, rig.Printed{Code: got.Code, Stdout: varying.ReplaceAllString(got.Stdout, ""), Stderr: varying.ReplaceAllString(got.Stderr, "")})
		}
		return outputs
	}
	s.Write("goproxy.yml", rig.Settings)
	want := all(s.Do)
	s.Write("goproxy.yml", s.Settings(""))
	testkit.Must(t, os.RemoveAll(filepath.Join(s.Dir, "state")))
	_, west := s.StartBoth()
	for way, do := range map[string]func(...string) rig.Printed{"by NATS": s.Do, "by an instance": west.Do} {
		if diff := cmp.Diff(want, all(do)); diff != "" {
			t.Errorf("%s:\n%s", way, diff)
		}
	}
	wantCommits(s, 0, 0)
}

func jobsStopAcrossInstances(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	east, west := s.StartBoth()

	// Taken by one instance, and cancelled at the other before its second batch.
	post(west, "/v1/jobs", `{"target": "*", "batch": 1, "function": "test.sleep", "args": [600]}`, http.StatusAccepted)
	s.Await(0, "1 running", "jobs")
	post(east, "/v1/jobs/"+west.Await(`job-started jid=(\d+)`)+"/cancel", "", http.StatusAccepted)
	west.Await("job-ended")
	s.Expect(0, "1 skipped", "jobs")

	client := s.Spawn("call", "-t", "*", "test.sleep", "600")
	s.Await(0, "2 running", "jobs")
	client.Signal(os.Interrupt)
	if _ = client.Command.Wait(); client.Command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "cancelled") {
		t.Errorf("%v: %s", client.Command.ProcessState, client)
	}
	if got := s.Do("jobs"); got.Has(0, "running|queued") {
		t.Errorf("%+v", got)
	}

	s.Switches[0].Reject(func(command string) bool { return command == "vlan 10" })
	west.Expect(1, "1 failed, 1 skipped", "apply", "-t", "*", "--batch", "1", "--max-failures", "1")
	wantCommits(s, 0, 0)
}

func aCommandsJobIsCancelledAtAnInstance(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	in := s.Start("")
	s.AwaitOwner("sw2", in)
	arrived, release := s.HoldCommit()
	client := s.Spawn("apply", "-t", "*", "--batch", "1")
	<-arrived
	jid := regexp.MustCompile(`\d{20}`).FindString(s.Do("jobs").Stdout)
	post(in, "/v1/jobs/"+jid+"/cancel", "", http.StatusAccepted)
	release()
	if _ = client.Command.Wait(); !strings.Contains(client.String(), "not started: the job was cancelled") || s.Switches[1].Commits() > 0 {
		t.Errorf("sw2 has had %d commits: %s", s.Switches[1].Commits(), client)
	}
}

func aLargeResultKeepsItsOutcome(t *testing.T) {
	s := rig.NewClusterSite(t, 1)
	s.AwaitOwner("sw1", s.Start(""))
	var noise strings.Builder // which does not compress
	for noise.Len() < 3<<19 {
		noise.WriteString(rand.Text())
	}
	s.Write("salt/noise.txt", noise.String())
	s.Expect(0, "not kept.*max_payload", "call", "-d", "sw1", "cp.get_file_str", "salt://noise.txt")
	s.Expect(1, "not started.*maximum payload", "call", "-d", "sw1", "test.echo", noise.String())
}

func aScheduleRunsOnce(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	s.Shared = "schedule: {vlans: {function: state.apply, hours: 1, run_on_start: true}}\n"
	east, west := s.StartBoth()
	east.Await("run-ended device=sw1 .*outcome=changed")
	west.Await("run-ended device=sw2 .*outcome=changed")
	east.Stop()
	west.Stop()
	s.Expect(0, `^JID.*\n(.*schedule:vlans.* 1 changed +sw[12] +- +-\n){2}$`, "jobs")
	wantCommits(s, 1, 1)
}

func aMastersJobRunsOnce(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	m := &rig.MinionSite{Fleet: s.Fleet, Salt: mastertest.Start(t, mastertest.Options{AutoAccept: true})}
	mastertest.WriteKeys(t, filepath.Join(s.Dir, "pki"))
	m.SetPillar(0)
	m.SetPillar(1)
	s.Shared = m.Salt.Config() + "devices: [sw1, sw2]\nacceptance_wait_time: 0.2\npki_dir: " + filepath.Join(s.Dir, "pki") + "\n"
	east, west := s.StartBoth()
	s.Await(0, "(?s)joined.*joined", "status")
	m.Salt.AwaitSubscribers(2)

	jid := m.Salt.Send(m.Salt.Seal(rig.AddVLAN("*", 30)))
	m.Returned(m.Salt.AwaitReturn(jid, "sw1"), 0, "vlan 30")
	m.Returned(m.Salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")
	east.Stop()
	west.Stop()
	m.WantReturners(jid, "sw1 sw2")
	s.Expect(0, jid+".* 2 changed", "jobs")
	wantCommits(s, 1, 1)
}
