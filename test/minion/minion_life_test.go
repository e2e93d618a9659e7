package minion

import (
	"syscall"
	"testing"

	"goproxy/internal/salt/master/mastertest"
	"goproxy/internal/salt/wire"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

func TestMinionServesOnlyAcceptedIDs(t *testing.T) {
	s := rig.NewMinionSite(t, 2, mastertest.Options{Version: 2})
	s.Salt.Reject("sw2")
	d := s.Spawn("run", "--device", "sw1", "--device", "sw2")
	s.Await(1, `(?s)MASTER.*sw1 +\S+ +pending.*sw2 +\S+ +rejected`, "status")
	s.Salt.Accept("sw1")
	s.Salt.AwaitEvent("salt/minion/sw1/start")
	s.Salt.AwaitSubscribers(1)
	first := s.Salt.Publish("*", "state.apply")
	s.Returned(s.Salt.AwaitReturn(first, "sw1"), 0, "vlan 20")

	s.Salt.Accept("sw2")
	s.Await(0, `"state": ?"joined"`, "status", "--out", "json")
	s.Salt.Delete("sw1")
	second := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("*", 30)))
	s.Returned(s.Salt.AwaitReturn(second, "sw2"), 0, "vlan 30")
	s.Await(1, `sw1 +\S+ +pending`, "status")
	d.Stop()
	s.WantVLANs("20", "30")
	s.WantReturners(first, "sw1")
	s.WantReturners(second, "sw2")
}

func TestMinionIsNotUpBeforeItsGrainsCanBeTargeted(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	held := rig.NewGate(t)
	s.Salt.Inject(func(r mastertest.Request) mastertest.Fault {
		if grains, _ := r.Load.Get("grains").(*value.Dict); r.Command == "_pillar" && grains.Has("model") {
			held.Wait()
		}
		return mastertest.None
	})
	s.Spawn("run", "--device", "sw1")
	<-held.Arrived
	s.Salt.AwaitSubscribers(1)
	s.Await(1, `sw1 +connecting`, "status")
	if starts := s.Salt.Events("salt/minion/sw1/start"); len(starts) > 0 {
		t.Errorf("got %v before the master has taken the device's grains", starts)
	}

	held.Release()
	s.Salt.AwaitEvent("salt/minion/sw1/start")
	jid := s.Salt.Send(s.Salt.Seal(value.NewDict("tgt", "model:*", "tgt_type", "grain", "fun", "test.ping")))
	s.Returned(s.Salt.AwaitReturn(jid, "sw1"), 0, "True")
}

func TestMinionRunsNoJobTwice(t *testing.T) {
	s := rig.AcceptingSite(t, 2)
	d := s.Join()
	publish := s.Salt.Seal(rig.AddVLAN("sw1", 30))
	s.Salt.AwaitReturn(s.Salt.Send(publish), "sw1")
	_, err := s.Switches[0].Exec("configure", "no vlan 30")
	testkit.Must(t, err)
	s.Salt.Send(publish)
	d.Await("replaying")
	d.Stop()

	d = s.Join()
	s.Salt.Send(publish)
	// Batches come with one jid.
	s.Salt.AwaitReturn(s.Salt.Send(s.Salt.Seal(rig.AddVLAN("*", 30, "jid", publish.JID))), "sw2")
	s.Ask(0, "True", "test.ping")
	d.Stop()
	s.WantVLANs("", "30")
	s.WantReturners(publish.JID, "sw1 sw2")
}

func TestMinionsOnOneStateFolderShareAJob(t *testing.T) {
	s := rig.NewMinionSite(t, 2, mastertest.Options{AutoAccept: true, Transport: wire.TCP})
	s.Run("--proxyid", "sw1")
	s.Run("--proxyid", "sw2")
	s.Salt.AwaitSubscribers(2)
	jid := s.Salt.Publish("*", "state.apply")
	for _, id := range []string{"sw1", "sw2"} {
		s.Returned(s.Salt.AwaitReturn(jid, id), 0, "vlan 20")
	}
	s.WantVLANs("20", "20")
	s.Expect(0, "(?s)sw1.*sw2", "jobs", jid)
}

func TestMinionAnswersAboutJobsWhileBusyAndStopping(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	d := s.Join()
	arrived, release := s.HoldCommit()
	running := s.Salt.Publish("sw1", "state.apply")
	<-arrived
	queued := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("sw1", 30)))
	testkit.WaitFor(t, func() bool { return value.Truth(s.Salt.Call("sw1", "saltutil.find_job", queued).Get("return")) }, func() any { return d })
	s.Ask(0, "'fun': 'state.apply'", "saltutil.find_job", running)
	s.Ask(0, running+".*"+queued, "saltutil.running")
	s.Ask(0, "^{}$", "saltutil.find_job", "20200101000000000000")

	d.Signal(syscall.SIGTERM)
	d.Await("stopping")
	late := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("sw1", 40)))
	s.Ask(0, running, "saltutil.find_job", running)
	release()
	testkit.Must(t, d.Command.Wait())
	for _, jid := range []string{running, queued, late} {
		s.WantReturners(jid, "sw1")
	}
	s.Returned(s.Salt.AwaitReturn(running, "sw1"), 0, "vlan 20")
}

func TestMinionDeliversAResultAfterTheMasterWasAway(t *testing.T) {
	s := rig.AcceptingSite(t, 1)
	d := s.Join()
	arrived, release := s.HoldCommit()
	jid := s.Salt.Publish("sw1", "state.apply")
	<-arrived
	s.Salt.Break("_return", mastertest.Drop)
	release()
	s.Salt.AwaitRequests("_return", 2)
	s.Salt.Cut()
	s.Await(1, "unreachable", "status")
	s.Salt.Inject(nil)
	s.Salt.Restart()
	s.Returned(s.Salt.AwaitReturn(jid, "sw1"), 0, "vlan 20")
	s.Salt.AwaitSubscribers(1)
	s.Ask(0, "True", "test.ping")
	d.Stop()
	s.WantReturners(jid, "sw1")
	if commits, starts := s.Switches[0].Commits(), s.Salt.Events("salt/minion/sw1/start"); commits != 1 || len(starts) != 1 {
		t.Errorf("got %d commits and the start events %v, want one of each", commits, starts)
	}
}

func TestDeltaproxyFollowsItsControlProxy(t *testing.T) {
	s := rig.NewMinionSite(t, 2, mastertest.Options{})
	s.Configure("metaproxy: deltaproxy\n")
	control := func(ids ...any) {
		s.Salt.SetPillar("control", value.NewDict("proxy", value.NewDict("proxytype", "deltaproxy", "ids", value.NewList(ids...))))
	}
	control("sw1")
	s.Salt.Accept("sw1", "sw2")
	d := s.Spawn("run", "--proxyid", "control")
	d.Await("waiting for the master.*not accepted")
	s.Salt.Accept("control")
	s.Salt.AwaitEvent("salt/minion/sw1/start")
	s.Salt.AwaitSubscribers(1)
	s.Returned(s.Salt.Call("control", "test.ping"), 0, "True")
	s.Ask(0, "vlan 20", "state.apply")

	control("sw2")
	d.Signal(syscall.SIGHUP)
	s.Salt.AwaitEvent("salt/minion/sw2/start")
	jid := s.Salt.Send(s.Salt.Seal(rig.AddVLAN("sw*", 30)))
	s.Returned(s.Salt.AwaitReturn(jid, "sw2"), 0, "vlan 30")

	s.Configure("metaproxy: deltaproxy\nmaster_finger: 'ab:cd'\n")
	d.Signal(syscall.SIGHUP)
	d.Await("takes a restart")
	s.Returned(s.Salt.Call("sw2", "test.ping"), 0, "True")
	d.Stop()
	s.WantReturners(jid, "sw2")
	s.WantVLANs("20", "30")
}
