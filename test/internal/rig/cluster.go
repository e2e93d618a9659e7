package rig

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"goproxy/internal/testkit"
)

// The secrets and the sites of a cluster.
const (
	NATSPassword = "nats-pa55word"
	ClusterKey   = "a-cluster-key-0123456789"
	// TwoSites ties sw1 to the east and sw2 to the west.
	TwoSites = "sites: {east: sw1, west: sw2}"
)

// ClusterSite is a site with a NATS node. Its commands share no state folder with its instances.
type ClusterSite struct {
	*Fleet
	NATS      *server.Server
	StoreDir  string
	NATSLogin string
	// Shared is configuration that all instances have.
	Shared string
}

// NewClusterSite starts count switches, and NATS with the permissions that the docs give.
func NewClusterSite(t *testing.T, count int) *ClusterSite {
	t.Helper()
	return NewClusterSiteWith(t, count, PasswordLogin, PasswordServer(DocumentedPermissions()))
}

// PasswordLogin is the login that [PasswordServer] accepts, as entries of the key cluster.
const PasswordLogin = "user: goproxy, password: " + NATSPassword

// PasswordServer returns the options of a NATS server with one user.
func PasswordServer(permissions *server.Permissions) *server.Options {
	return &server.Options{Users: []*server.User{{Username: "goproxy", Password: NATSPassword, Permissions: permissions}}}
}

// DocumentedPermissions are the NATS permissions that the docs say goproxy needs.
func DocumentedPermissions() *server.Permissions {
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: append(bucketSubjects(), "goproxy.>", "_INBOX.>", "$JS.API.INFO")},
		Subscribe: &server.SubjectPermission{Allow: []string{"goproxy.>", "_INBOX.>", "$KV.goproxy-tasks.>"}},
	}
}

// NewClusterSiteWith takes the entries of the key cluster that log in, and the options by which NATS checks them.
func NewClusterSiteWith(t *testing.T, count int, login string, options *server.Options) *ClusterSite {
	t.Helper()
	s := &ClusterSite{Fleet: BuildFleet(t, count), StoreDir: t.TempDir(), NATSLogin: login}
	options.Host, options.Port, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	options.JetStream, options.StoreDir = true, s.StoreDir
	var err error
	s.NATS, err = server.NewServer(options)
	testkit.Must(t, err)
	s.NATS.Start()
	t.Cleanup(func() { s.NATS.Shutdown(); s.NATS.WaitForShutdown() })
	if !s.NATS.ReadyForConnections(time.Minute) {
		t.Fatal("NATS has not started")
	}
	s.Write("goproxy.yml", s.Settings(""))
	return s
}

func bucketSubjects() (subjects []string) {
	for _, name := range []string{"members", "state", "history", "tasks"} {
		subjects = append(subjects, "$KV.goproxy-"+name+".>", "$JS.API.STREAM.*.KV_goproxy-"+name, "$JS.API.STREAM.MSG.GET.KV_goproxy-"+name)
	}
	return subjects
}

// Settings returns a configuration, with more entries for the key cluster.
func (s *ClusterSite) Settings(more string) string {
	return Settings + s.Shared + fmt.Sprintf("file_roots: {base: [%s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", s.Dir) +
		fmt.Sprintf("cluster: {nats: '%s', %s, key: %s, %s}\n", s.NATS.ClientURL(), s.NATSLogin, ClusterKey, more)
}

// Instance is a daemon with folders of its own, as on another machine.
type Instance struct {
	*Daemon
	Home *Fleet
	URL  string
}

// Start starts an instance, with more entries for the key cluster.
func (s *ClusterSite) Start(more string) Instance {
	s.T.Helper()
	home := &Fleet{Site: Site{T: s.T, Dir: s.T.TempDir()}}
	home.Write("goproxy.yml", s.Settings(more)+API)
	d := home.Spawn("run", "--log-level", "debug")
	return Instance{Daemon: d, Home: home, URL: d.Await(`url=(\S+)\n`)}
}

// StartBoth starts the owners of sw1 and sw2.
func (s *ClusterSite) StartBoth() (east, west Instance) {
	s.T.Helper()
	east, west = s.Start(TwoSites+", site: east"), s.Start(TwoSites+", site: west")
	s.AwaitOwner("sw1", east)
	s.AwaitOwner("sw2", west)
	return east, west
}

// Do runs a command through the instance's API.
func (in Instance) Do(words ...string) Printed {
	return RunIn(in.T, map[string]string{"GOPROXY_SERVER": in.URL, "GOPROXY_TOKEN": Token}, words...)
}

// Expect is [Fleet.Expect] through the instance's API.
func (in Instance) Expect(code int, pattern string, words ...string) {
	in.T.Helper()
	if got := in.Do(words...); !got.Has(code, pattern) {
		in.T.Fatalf("%v\n got %+v\nwant exit %d with %s", words, got, code, pattern)
	}
}

// AwaitOwner waits until an instance has reached a device, and returns the epoch of its lease.
func (s *ClusterSite) AwaitOwner(id string, in Instance) (epoch int) {
	s.T.Helper()
	var got Printed
	testkit.WaitFor(s.T, func() bool {
		var all map[string]struct {
			State, Owner string
			Epoch        int
		}
		got = s.Do("status", "-d", id, "--out", "json")
		_ = json.Unmarshal([]byte(got.Stdout), &all) // an error is text
		epoch = all[id].Epoch
		return all[id].State == "up" && strings.Contains(all[id].Owner, fmt.Sprintf("/%d/", in.Command.Process.Pid))
	}, func() any { return fmt.Sprint(got, in) })
	return epoch
}
