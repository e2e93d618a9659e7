package cluster

import (
	"strings"
	"syscall"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func workOutlivesAKilledInstance(t *testing.T) {
	s := rig.NewClusterSite(t, 4)
	first := s.Start("")
	before := s.AwaitOwner("sw1", first)
	s.Expect(0, "vlan 20", "call", "-d", "sw2", "net.load_config", "text=vlan 20")
	s.Expect(0, "masked", "call", "-d", "sw3", "net.load_config", "text=snmp-server community s3cret-waiting ro", "commit=False")
	arrived, release := s.HoldCommit()
	client := s.Spawn("apply", "-d", "sw1")
	<-arrived
	s.Expect(0, "scheduled commit", "call", "-d", "sw4", "net.load_config", "text=snmp-server community s3cret-later ro", "commit_in=5s")
	first.Signal(syscall.SIGKILL)
	wantNotInNATS(s, "s3cret", "snmp-server", "vlan 20", rig.ClusterKey, rig.NATSPassword)

	second := s.Start("")
	if after := s.AwaitOwner("sw1", second); after <= before {
		t.Errorf("the epoch has gone from %d to %d", before, after)
	}
	if _ = client.Command.Wait(); client.Command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "the outcome is unknown") {
		t.Errorf("%v: %s", client.Command.ProcessState, client)
	}
	testkit.WaitFor(t, func() bool { return len(s.Switches[0].Pending()) == 0 }, func() any { return s.Switches[0].Pending() })
	release() // the former owner's commit, which comes too late
	s.Expect(0, "state.apply.* 1 interrupted", "jobs")
	s.Expect(0, "net.load_config.* 1 changed", "jobs", "-d", "sw2")

	s.Expect(0, "", "call", "-d", "sw2", "net.rollback")
	s.Expect(0, "", "call", "-d", "sw3", "net.commit")
	s.Await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if strings.Contains(s.Switches[1].Startup(), "vlan 20") ||
		!strings.Contains(s.Switches[2].Startup(), "s3cret-waiting") || !strings.Contains(s.Switches[3].Startup(), "s3cret-later") {
		t.Error("the rollback, the waiting text or the scheduled commit has not been saved")
	}
	wantCommits(s, 0, 2, 1, 1)
}

func sigtermHandsOver(t *testing.T) {
	s := rig.NewClusterSite(t, 1)
	first := s.Start("")
	s.AwaitOwner("sw1", first)
	arrived, release := s.HoldCommit()
	client := s.Spawn("apply", "-d", "sw1")
	<-arrived
	second := s.Start("")
	first.Signal(syscall.SIGTERM)
	first.Await("msg=stopping")
	next := s.Spawn("call", "-d", "sw1", "net.load_config", "text=vlan 20")
	s.Await(0, "1 queued", "jobs")
	release()
	testkit.Must(t, client.Command.Wait())
	testkit.Must(t, first.Command.Wait())
	testkit.Must(t, next.Command.Wait())
	second.Await("run-ended device=sw1 .*function=net.load_config.*outcome=changed")
	s.Expect(0, `^JID.*\n(.* 1 changed +sw1 .*\n){2}$`, "jobs")
	wantCommits(s, 2)
}

func sighupMovesDevices(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	east := s.Start(rig.TwoSites + ", site: east")
	s.AwaitOwner("sw1", east)
	s.Expect(1, `sw1 +up .*\nsw2 +unowned`, "status")
	reload := func(more string) {
		east.Home.Write("goproxy.yml", s.Settings(more)+rig.API)
		east.Signal(syscall.SIGHUP)
	}
	reload(rig.TwoSites + ", site: east, name: other")
	east.Await("WARN msg=reloaded .*takes a restart")

	reload("sites: {east: sw2, west: sw1}, site: east")
	s.AwaitOwner("sw2", east)
	s.Expect(1, `sw1 +unowned .*\nsw2 +up`, "status")
	east.Await("msg=rebalanced")
	s.Expect(0, "vlan 10", "apply", "-d", "sw2")
	wantCommits(s, 0, 1)
}

func clusterRefusals(t *testing.T) {
	s := rig.NewClusterSite(t, 1)
	s.Expect(2, "no instance of this cluster has ever run", "apply", "-d", "sw1")
	s.Expect(2, "use cluster:sites", "run", "-d", "sw1")
	s.Start("").Stop()
	s.Expect(2, "no instance of the cluster is running", "apply", "-d", "sw1")
	s.Expect(1, "sw1 +unowned", "status")

	const wrong = "wr0ng-0123456789abcdef"
	good, url := s.Settings(""), s.NATS.ClientURL()
	refuses := func(settings, why string) {
		t.Helper()
		s.Write("goproxy.yml", settings)
		for _, words := range [][]string{{"apply", "-d", "sw1"}, {"status"}, {"jobs"}, {"run"}} {
			if got := s.Expect(2, why, words...); got.Has(2, wrong+"|"+rig.NATSPassword+"|"+rig.ClusterKey) {
				t.Errorf("%v shows a secret: %+v", words, got)
			}
		}
	}
	refuses(strings.Replace(good, rig.ClusterKey, wrong, 1), "the same cluster:key")
	refuses(strings.Replace(good, "key: "+rig.ClusterKey+",", "", 1), "cluster:key")
	refuses(strings.Replace(good, rig.NATSPassword, wrong, 1), "Authorization Violation")
	refuses(rig.Settings+"cluster: {nats: '"+strings.Replace(url, "//", "//goproxy:"+wrong+"@", 1)+"'}", "Authorization Violation")
	refuses(rig.Settings+"cluster: {nats: '"+strings.Replace(url, "//", "//goproxy:"+wrong+"%zz@", 1)+"'}", "not a URL")
	refuses(s.Settings("replicas: 9"), `goproxy.yml:\d+: cluster:replicas`)
	refuses(s.Settings("site: north"), "not one of cluster:sites")
	s.NATS.Shutdown()
	refuses(good, "cluster:nats: .*no servers available")
	s.Expect(0, "vlan 10", "render", "-d", "sw1")
	if n := s.Switches[0].Commits(); n != 0 {
		t.Errorf("%d commits", n)
	}
}

func aUsersOwnClusterKey(t *testing.T) {
	s := rig.BuildFleet(t, 1)
	s.Write("goproxy.yml", rig.Settings+"cluster: {name: prod}\n")
	s.Expect(0, "prod", "call", "-d", "sw1", "config.get", "cluster:name")
	s.Write("goproxy.yml", rig.Settings+"cluster: prod\n")
	s.Run("-d", "sw1")
	s.Expect(0, "prod", "call", "-d", "sw1", "config.get", "cluster")
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
}

func versionsOutliveAKilledInstance(t *testing.T) {
	s := rig.NewClusterSite(t, 2)
	first := s.Start("")
	s.AwaitOwner("sw1", first)
	s.Expect(0, "masked", "call", "-d", "sw1", "net.load_config", "text=snmp-server community s3cret-stored ro")
	s.Expect(0, "vlan 20", "call", "-d", "sw2", "net.load_config", "text=vlan 20", "commit=False")
	first.Signal(syscall.SIGKILL)
	wantNotInNATS(s, "s3cret", "snmp-server")
	s.AwaitOwner("sw1", s.Start(""))
	s.Expect(0, "vlan 10", "apply", "-d", "sw1")
	s.Expect(0, `(?s)"version": 3.*"added": false.*"cause": "job"`, "call", "-d", "sw1", "backup.save", "--out", "json")
}
