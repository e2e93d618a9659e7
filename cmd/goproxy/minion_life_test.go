package main

import (
	"syscall"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/wire"
	"goproxy/value"
)

func TestMinionServesOnlyAcceptedIDs(t *testing.T) {
	s := newMinionSite(t, 2, mastertest.Options{Version: 2})
	s.salt.Reject("sw2")
	d := s.spawn("run", "--device", "sw1", "--device", "sw2")
	s.await(1, `(?s)MASTER.*sw1 +\S+ +pending.*sw2 +\S+ +rejected`, "status")
	s.salt.Accept("sw1")
	s.salt.AwaitEvent("salt/minion/sw1/start")
	s.salt.AwaitSubscribers(1)
	first := s.salt.Publish("*", "state.apply")
	s.returned(s.salt.AwaitReturn(first, "sw1"), 0, "vlan 20")

	s.salt.Accept("sw2")
	s.await(0, `"state": ?"joined"`, "status", "--out", "json")
	s.salt.Delete("sw1")
	second := s.salt.Send(s.salt.Seal(addVLAN("*", 30)))
	s.returned(s.salt.AwaitReturn(second, "sw2"), 0, "vlan 30")
	s.await(1, `sw1 +\S+ +pending`, "status")
	d.stop()
	s.wantVLANs("20", "30")
	s.wantReturners(first, "sw1")
	s.wantReturners(second, "sw2")
}

func TestMinionIsNotUpBeforeItsGrainsCanBeTargeted(t *testing.T) {
	s := acceptingSite(t, 1)
	held := newGate(t)
	s.salt.Inject(func(r mastertest.Request) mastertest.Fault {
		if grains, _ := r.Load.Get("grains").(*value.Dict); r.Command == "_pillar" && grains.Has("model") {
			held.wait()
		}
		return mastertest.None
	})
	s.spawn("run", "--device", "sw1")
	<-held.arrived
	s.salt.AwaitSubscribers(1)
	s.await(1, `sw1 +connecting`, "status")
	if starts := s.salt.Events("salt/minion/sw1/start"); len(starts) > 0 {
		t.Errorf("got %v before the master has taken the device's grains", starts)
	}

	held.release()
	s.salt.AwaitEvent("salt/minion/sw1/start")
	jid := s.salt.Send(s.salt.Seal(value.NewDict("tgt", "model:*", "tgt_type", "grain", "fun", "test.ping")))
	s.returned(s.salt.AwaitReturn(jid, "sw1"), 0, "True")
}

func TestMinionRunsNoJobTwice(t *testing.T) {
	s := acceptingSite(t, 2)
	d := s.join()
	publish := s.salt.Seal(addVLAN("sw1", 30))
	s.salt.AwaitReturn(s.salt.Send(publish), "sw1")
	_, err := s.switches[0].Exec("configure", "no vlan 30")
	must(t, err)
	s.salt.Send(publish)
	d.await("replaying")
	d.stop()

	d = s.join()
	s.salt.Send(publish)
	// Batches come with one jid.
	s.salt.AwaitReturn(s.salt.Send(s.salt.Seal(addVLAN("*", 30, "jid", publish.JID))), "sw2")
	s.ask(0, "True", "test.ping")
	d.stop()
	s.wantVLANs("", "30")
	s.wantReturners(publish.JID, "sw1 sw2")
}

func TestMinionsOnOneStateFolderShareAJob(t *testing.T) {
	s := newMinionSite(t, 2, mastertest.Options{AutoAccept: true, Transport: wire.TCP})
	s.run("--proxyid", "sw1")
	s.run("--proxyid", "sw2")
	s.salt.AwaitSubscribers(2)
	jid := s.salt.Publish("*", "state.apply")
	for _, id := range []string{"sw1", "sw2"} {
		s.returned(s.salt.AwaitReturn(jid, id), 0, "vlan 20")
	}
	s.wantVLANs("20", "20")
	s.expect(0, "(?s)sw1.*sw2", "jobs", jid)
}

func TestMinionAnswersAboutJobsWhileBusyAndStopping(t *testing.T) {
	s := acceptingSite(t, 1)
	d := s.join()
	arrived, release := s.holdCommit()
	running := s.salt.Publish("sw1", "state.apply")
	<-arrived
	queued := s.salt.Send(s.salt.Seal(addVLAN("sw1", 30)))
	waitFor(t, func() bool { return value.Truth(s.salt.Call("sw1", "saltutil.find_job", queued).Get("return")) }, func() any { return d })
	s.ask(0, "'fun': 'state.apply'", "saltutil.find_job", running)
	s.ask(0, running+".*"+queued, "saltutil.running")
	s.ask(0, "^{}$", "saltutil.find_job", "20200101000000000000")

	d.signal(syscall.SIGTERM)
	d.await("stopping")
	late := s.salt.Send(s.salt.Seal(addVLAN("sw1", 40)))
	s.ask(0, running, "saltutil.find_job", running)
	release()
	must(t, d.command.Wait())
	for _, jid := range []string{running, queued, late} {
		s.wantReturners(jid, "sw1")
	}
	s.returned(s.salt.AwaitReturn(running, "sw1"), 0, "vlan 20")
}

func TestMinionDeliversAResultAfterTheMasterWasAway(t *testing.T) {
	s := acceptingSite(t, 1)
	d := s.join()
	arrived, release := s.holdCommit()
	jid := s.salt.Publish("sw1", "state.apply")
	<-arrived
	s.salt.Break("_return", mastertest.Drop)
	release()
	s.salt.AwaitRequests("_return", 2)
	s.salt.Cut()
	s.await(1, "unreachable", "status")
	s.salt.Inject(nil)
	s.salt.Restart()
	s.returned(s.salt.AwaitReturn(jid, "sw1"), 0, "vlan 20")
	s.salt.AwaitSubscribers(1)
	s.ask(0, "True", "test.ping")
	d.stop()
	s.wantReturners(jid, "sw1")
	if commits, starts := s.switches[0].Commits(), s.salt.Events("salt/minion/sw1/start"); commits != 1 || len(starts) != 1 {
		t.Errorf("got %d commits and the start events %v, want one of each", commits, starts)
	}
}

func TestDeltaproxyFollowsItsControlProxy(t *testing.T) {
	s := newMinionSite(t, 2, mastertest.Options{})
	s.configure("metaproxy: deltaproxy\n")
	control := func(ids ...any) {
		s.salt.SetPillar("control", value.NewDict("proxy", value.NewDict("proxytype", "deltaproxy", "ids", value.NewList(ids...))))
	}
	control("sw1")
	s.salt.Accept("sw1", "sw2")
	d := s.spawn("run", "--proxyid", "control")
	d.await("waiting for the master.*not accepted")
	s.salt.Accept("control")
	s.salt.AwaitEvent("salt/minion/sw1/start")
	s.salt.AwaitSubscribers(1)
	s.returned(s.salt.Call("control", "test.ping"), 0, "True")
	s.ask(0, "vlan 20", "state.apply")

	control("sw2")
	d.signal(syscall.SIGHUP)
	s.salt.AwaitEvent("salt/minion/sw2/start")
	jid := s.salt.Send(s.salt.Seal(addVLAN("sw*", 30)))
	s.returned(s.salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")

	s.configure("metaproxy: deltaproxy\nmaster_finger: 'ab:cd'\n")
	d.signal(syscall.SIGHUP)
	d.await("takes a restart")
	s.returned(s.salt.Call("sw2", "test.ping"), 0, "True")
	d.stop()
	s.wantReturners(jid, "sw2")
	s.wantVLANs("20", "30")
}
