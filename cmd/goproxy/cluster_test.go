package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// TestCluster runs its stories together, since they mostly wait for leases.
func TestCluster(t *testing.T) {
	t.Parallel()
	stories := newAtOnce(t, 6)
	defer stories.wait()
	stories.run("work outlives a killed instance", workOutlivesAKilledInstance)
	stories.run("results survive a fail-over", resultsSurviveAFailOver)
	stories.run("deliveries survive a fail-over in order", deliveriesSurviveAFailOverInOrder)
	stories.run("only the fleet's start is a start", onlyTheFleetsStartIsAStart)
	stories.run("output is that of one process", outputIsThatOfOneProcess)
	stories.run("jobs reach the owner", jobsReachTheOwner)
	stories.run("jobs stop across instances", jobsStopAcrossInstances)
	stories.run("a command's job is cancelled at an instance", aCommandsJobIsCancelledAtAnInstance)
	stories.run("SIGTERM hands over", sigtermHandsOver)
	stories.run("SIGHUP moves devices", sighupMovesDevices)
	stories.run("a schedule runs once", aScheduleRunsOnce)
	stories.run("a master's job runs once", aMastersJobRunsOnce)
	stories.run("a large result keeps its outcome", aLargeResultKeepsItsOutcome)
	stories.run("refusals", clusterRefusals)
	stories.run("a user's own key", aUsersOwnClusterKey)
}

const (
	natsPassword = "nats-pa55word"
	clusterKey   = "a-cluster-key-0123456789"
	// twoSites ties sw1 to the east and sw2 to the west.
	twoSites = "sites: {east: sw1, west: sw2}"
)

// clusterSite is a site with a NATS node. Its commands share no state folder with its instances.
type clusterSite struct {
	*heldSite
	nats     *server.Server
	storeDir string
	login    string
	// shared is configuration that all instances have.
	shared string
}

func newClusterSite(t *testing.T, count int) *clusterSite {
	t.Helper()
	return newClusterSiteWith(t, count, passwordLogin, passwordServer(documentedPermissions()))
}

const passwordLogin = "user: goproxy, password: " + natsPassword

func passwordServer(permissions *server.Permissions) *server.Options {
	return &server.Options{Users: []*server.User{{Username: "goproxy", Password: natsPassword, Permissions: permissions}}}
}

func documentedPermissions() *server.Permissions {
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: append(bucketSubjects(), "goproxy.>", "_INBOX.>", "$JS.API.INFO")},
		Subscribe: &server.SubjectPermission{Allow: []string{"goproxy.>", "_INBOX.>", "$KV.goproxy-tasks.>"}},
	}
}

// newClusterSiteWith takes the entries of the key cluster that log in, and the options by which NATS checks them.
func newClusterSiteWith(t *testing.T, count int, login string, options *server.Options) *clusterSite {
	t.Helper()
	s := &clusterSite{heldSite: buildHeldSite(t, count), storeDir: t.TempDir(), login: login}
	options.Host, options.Port, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	options.JetStream, options.StoreDir = true, s.storeDir
	var err error
	s.nats, err = server.NewServer(options)
	must(t, err)
	s.nats.Start()
	t.Cleanup(func() { s.nats.Shutdown(); s.nats.WaitForShutdown() })
	if !s.nats.ReadyForConnections(time.Minute) {
		t.Fatal("NATS has not started")
	}
	s.write("goproxy.yml", s.settings(""))
	return s
}

func bucketSubjects() (subjects []string) {
	for _, name := range []string{"members", "state", "history", "tasks"} {
		subjects = append(subjects, "$KV.goproxy-"+name+".>", "$JS.API.STREAM.*.KV_goproxy-"+name, "$JS.API.STREAM.MSG.GET.KV_goproxy-"+name)
	}
	return subjects
}

// settings returns a configuration, with more entries for the key cluster.
func (s *clusterSite) settings(more string) string {
	return heldSettings + s.shared + fmt.Sprintf("file_roots: {base: [%s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", s.dir) +
		fmt.Sprintf("cluster: {nats: '%s', %s, key: %s, %s}\n", s.nats.ClientURL(), s.login, clusterKey, more)
}

// instance is a long-lived proxy with folders of its own, as on another machine.
type instance struct {
	*daemon
	home *heldSite
	url  string
}

func (s *clusterSite) start(more string) instance {
	s.t.Helper()
	home := &heldSite{site: site{t: s.t, dir: s.t.TempDir()}}
	home.write("goproxy.yml", s.settings(more)+heldAPI)
	d := home.spawn("run", "--log-level", "debug")
	return instance{daemon: d, home: home, url: d.await(`url=(\S+)\n`)}
}

// startBoth starts the owners of sw1 and sw2.
func (s *clusterSite) startBoth() (east, west instance) {
	s.t.Helper()
	east, west = s.start(twoSites+", site: east"), s.start(twoSites+", site: west")
	s.awaitOwner("sw1", east)
	s.awaitOwner("sw2", west)
	return east, west
}

// do runs a command through the instance's API.
func (in instance) do(words ...string) printed {
	return runIn(in.t, map[string]string{"GOPROXY_SERVER": in.url, "GOPROXY_TOKEN": heldToken}, words...)
}

func (in instance) expect(code int, pattern string, words ...string) {
	in.t.Helper()
	if got := in.do(words...); !got.has(code, pattern) {
		in.t.Fatalf("%v\n got %+v\nwant exit %d with %s", words, got, code, pattern)
	}
}

// awaitOwner waits until an instance has reached a device, and returns the epoch of its lease.
func (s *clusterSite) awaitOwner(id string, in instance) (epoch int) {
	s.t.Helper()
	var got printed
	waitFor(s.t, func() bool {
		var all map[string]struct {
			State, Owner string
			Epoch        int
		}
		got = s.do("status", "-d", id, "--out", "json")
		_ = json.Unmarshal([]byte(got.Stdout), &all) // an error is text
		epoch = all[id].Epoch
		return all[id].State == "up" && strings.Contains(all[id].Owner, fmt.Sprintf("/%d/", in.command.Process.Pid))
	}, func() any { return fmt.Sprint(got, in) })
	return epoch
}

func (s *clusterSite) wantCommits(want ...int) {
	s.t.Helper()
	for i, sw := range s.switches {
		if sw.Commits() != want[i] {
			s.t.Errorf("sw%d has had %d commits, want %d", i+1, sw.Commits(), want[i])
		}
	}
}

// wantNotStored checks that NATS's files hold none of some texts.
func (s *clusterSite) wantNotStored(texts ...string) {
	s.t.Helper()
	var stored []byte
	must(s.t, filepath.WalkDir(s.storeDir, func(path string, _ fs.DirEntry, _ error) error {
		raw, _ := os.ReadFile(path) // folders have no text, and files come and go
		stored = append(stored, raw...)
		return nil
	}))
	if !bytes.Contains(stored, []byte("record.uncommitted")) {
		s.t.Error("NATS has no record of text that waits for a commit")
	}
	for _, text := range texts {
		if bytes.Contains(stored, []byte(text)) {
			s.t.Errorf("NATS has stored %q", text)
		}
	}
}
