package main

import (
	"strings"
	"syscall"
	"testing"
)

func workOutlivesAKilledInstance(t *testing.T) {
	s := newClusterSite(t, 4)
	first := s.start("")
	before := s.awaitOwner("sw1", first)
	s.expect(0, "vlan 20", "call", "-d", "sw2", "net.load_config", "text=vlan 20")
	s.expect(0, "masked", "call", "-d", "sw3", "net.load_config", "text=snmp-server community s3cret-waiting ro", "commit=False")
	arrived, release := s.holdCommit()
	client := s.spawn("apply", "-d", "sw1")
	<-arrived
	s.expect(0, "scheduled commit", "call", "-d", "sw4", "net.load_config", "text=snmp-server community s3cret-later ro", "commit_in=5s")
	first.signal(syscall.SIGKILL)
	s.wantNotStored("s3cret", "snmp-server", "vlan 20", clusterKey, natsPassword)

	second := s.start("")
	if after := s.awaitOwner("sw1", second); after <= before {
		t.Errorf("the epoch has gone from %d to %d", before, after)
	}
	if _ = client.command.Wait(); client.command.ProcessState.ExitCode() != 1 || !strings.Contains(client.String(), "the outcome is unknown") {
		t.Errorf("%v: %s", client.command.ProcessState, client)
	}
	waitFor(t, func() bool { return len(s.switches[0].Pending()) == 0 }, func() any { return s.switches[0].Pending() })
	release() // the former owner's commit, which comes too late
	s.expect(0, "state.apply.* 1 interrupted", "jobs")
	s.expect(0, "net.load_config.* 1 changed", "jobs", "-d", "sw2")

	s.expect(0, "", "call", "-d", "sw2", "net.rollback")
	s.expect(0, "", "call", "-d", "sw3", "net.commit")
	s.await(0, "net.commit_scheduled .* 1 changed", "jobs")
	if strings.Contains(s.switches[1].Startup(), "vlan 20") ||
		!strings.Contains(s.switches[2].Startup(), "s3cret-waiting") || !strings.Contains(s.switches[3].Startup(), "s3cret-later") {
		t.Error("the rollback, the waiting text or the scheduled commit has not been saved")
	}
	s.wantCommits(0, 2, 1, 1)
}

func sigtermHandsOver(t *testing.T) {
	s := newClusterSite(t, 1)
	first := s.start("")
	s.awaitOwner("sw1", first)
	arrived, release := s.holdCommit()
	client := s.spawn("apply", "-d", "sw1")
	<-arrived
	second := s.start("")
	first.signal(syscall.SIGTERM)
	first.await("msg=stopping")
	next := s.spawn("call", "-d", "sw1", "net.load_config", "text=vlan 20")
	s.await(0, "1 queued", "jobs")
	release()
	must(t, client.command.Wait())
	must(t, first.command.Wait())
	must(t, next.command.Wait())
	second.await("run-ended device=sw1 .*function=net.load_config.*outcome=changed")
	s.expect(0, `^JID.*\n(.* 1 changed\n){2}$`, "jobs")
	s.wantCommits(2)
}

func sighupMovesDevices(t *testing.T) {
	s := newClusterSite(t, 2)
	east := s.start(twoSites + ", site: east")
	s.awaitOwner("sw1", east)
	s.expect(1, `sw1 +up .*\nsw2 +unowned`, "status")
	reload := func(more string) {
		east.home.write("goproxy.yml", s.settings(more)+heldAPI)
		east.signal(syscall.SIGHUP)
	}
	reload(twoSites + ", site: east, name: other")
	east.await("WARN msg=reloaded .*takes a restart")

	reload("sites: {east: sw2, west: sw1}, site: east")
	s.awaitOwner("sw2", east)
	s.expect(1, `sw1 +unowned .*\nsw2 +up`, "status")
	east.await("msg=rebalanced")
	s.expect(0, "vlan 10", "apply", "-d", "sw2")
	s.wantCommits(0, 1)
}

func clusterRefusals(t *testing.T) {
	s := newClusterSite(t, 1)
	s.expect(2, "no instance of this cluster has ever run", "apply", "-d", "sw1")
	s.expect(2, "use cluster:sites", "run", "-d", "sw1")
	s.start("").stop()
	s.expect(2, "no instance of the cluster is running", "apply", "-d", "sw1")
	s.expect(1, "sw1 +unowned", "status")

	const wrong = "wr0ng-0123456789abcdef"
	good, url := s.settings(""), s.nats.ClientURL()
	refuses := func(settings, why string) {
		t.Helper()
		s.write("goproxy.yml", settings)
		for _, words := range [][]string{{"apply", "-d", "sw1"}, {"status"}, {"jobs"}, {"run"}} {
			if got := s.expect(2, why, words...); got.has(2, wrong+"|"+natsPassword+"|"+clusterKey) {
				t.Errorf("%v shows a secret: %+v", words, got)
			}
		}
	}
	refuses(strings.Replace(good, clusterKey, wrong, 1), "the same cluster:key")
	refuses(strings.Replace(good, "key: "+clusterKey+",", "", 1), "cluster:key")
	refuses(strings.Replace(good, natsPassword, wrong, 1), "Authorization Violation")
	refuses(heldSettings+"cluster: {nats: '"+strings.Replace(url, "//", "//goproxy:"+wrong+"@", 1)+"'}", "Authorization Violation")
	refuses(heldSettings+"cluster: {nats: '"+strings.Replace(url, "//", "//goproxy:"+wrong+"%zz@", 1)+"'}", "not a URL")
	refuses(s.settings("replicas: 9"), `goproxy.yml:\d+: cluster:replicas`)
	refuses(s.settings("site: north"), "not one of cluster:sites")
	s.nats.Shutdown()
	refuses(good, "cluster:nats: .*no servers available")
	s.expect(0, "vlan 10", "render", "-d", "sw1")
	if n := s.switches[0].Commits(); n != 0 {
		t.Errorf("%d commits", n)
	}
}

func aUsersOwnClusterKey(t *testing.T) {
	s := buildHeldSite(t, 1)
	s.write("goproxy.yml", heldSettings+"cluster: {name: prod}\n")
	s.expect(0, "prod", "call", "-d", "sw1", "config.get", "cluster:name")
	s.write("goproxy.yml", heldSettings+"cluster: prod\n")
	s.run("-d", "sw1")
	s.expect(0, "prod", "call", "-d", "sw1", "config.get", "cluster")
	s.expect(0, "vlan 10", "apply", "-d", "sw1")
}
