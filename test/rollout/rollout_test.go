package rollout

import (
	"os"
	"slices"
	"testing"

	"goproxy/test/internal/rig"
)

// verified returns an apply whose checks follow each commit at once.
func verified(words ...string) []string {
	return append([]string{"apply", "--verify", "--settle", "0s"}, words...)
}

// TestRolloutToAHundredSwitches shares one lab, since converging it is dear.
func TestRolloutToAHundredSwitches(t *testing.T) {
	if testing.Short() {
		t.Skip("make soak runs it")
	}
	t.Parallel()
	shared := newFabric(t, 100)
	careful := []string{"apply", "--target", "*", "--verify", "--canary", "1", "--batch", "10"}
	for _, bad := range []struct {
		check string
		// revertAfter is short only where the test must wait for it.
		revertAfter string
		prepare     func(*fabric) (words []string)
	}{
		{"bgp", "2m", func(f *fabric) []string { f.breakBGP(); return nil }},
		{"login", "3s", func(*fabric) []string { return []string{cutManagement} }},
	} {
		t.Run("a change that breaks "+bad.check+" stops at the canary", func(t *testing.T) {
			f := shared.in(t)
			f.Expect(1, "the check '"+bad.check+"' failed.*the change was undone, and nothing was saved",
				slices.Concat(careful, bad.prepare(f), []string{"--settle", "0s", "--revert-after", bad.revertAfter})...)
			f.want(untouched, fates{"sw1": undone})
			f.lastJob("rollout.apply.* 1 failed, 99 skipped")
		})
		t.Run("a change that breaks "+bad.check+" goes after kill -9", func(t *testing.T) {
			f := shared.in(t)
			d := f.Spawn(slices.Concat(careful, bad.prepare(f), []string{"--settle", "2s", "--revert-after", "3s"})...)
			f.awaitTimer("sw1", true)
			d.Kill()
			f.awaitTimer("sw1", false)
			f.want(untouched, fates{"sw1": undone})
			f.lastJob("rollout.apply.* 100 interrupted")
		})
	}
	t.Run("a good change reaches all, and no pair at once", func(t *testing.T) {
		f := shared.in(t)
		plan := f.savePlan(newSyslog)
		f.want(untouched, nil)
		f.Expect(0, "", "apply", "--plan", plan, newSyslog, "--verify", "--settle", "200ms", "--canary", "1", "--batch", "20", "--never-together", "mlag:domain")
		f.want(changed, nil)
		f.wantLine(newSyslogLine)
		f.wantPairsApart(40)
		f.lastJob("rollout.apply.* 100 changed")
	})
}

// TestRollout gives each story two spines and an MLAG pair, sw3 and sw4.
func TestRollout(t *testing.T) {
	t.Parallel()
	stories := rig.NewAtOnce(t, 3)
	defer stories.Wait()
	for name, story := range map[string]func(*fabric){
		"a plan is refused after an edit by hand":  aPlanIsRefusedAfterAnEditByHand,
		"a plan is refused after a template edit":  aPlanIsRefusedAfterATemplateEdit,
		"a killed plan is finished":                aKilledPlanIsFinished,
		"a dead job's trial is undone":             aDeadJobsTrialIsUndone,
		"a stopped job is rolled back":             aStoppedJobIsRolledBack,
		"a killed job is rolled back":              aKilledJobIsRolledBack,
		"a rollback spares an edit by hand":        aRollbackSparesAnEditByHand,
		"SIGINT reverts":                           sigintReverts,
		"a broken MLAG is reverted":                aBrokenMLAGIsReverted,
		"an uplink may be shut on purpose":         anUplinkMayBeShut,
		"through the socket":                       rolloutThroughTheSocket,
		"through HTTP":                             rolloutThroughHTTP,
		"the read role may plan, and nothing more": theReadRoleOnlyPlans,
		"in a cluster":                             rolloutInACluster,
	} {
		stories.Run(name, func(t *testing.T) { story(newFabric(t, 4)) })
	}
}

func aPlanIsRefusedAfterAnEditByHand(f *fabric) {
	plan := f.savePlan(newSyslog)
	f.editByHand("sw2")
	f.mark()
	f.Expect(1, `sw2:\s+.*refused, since the running config has changed since the plan was made`, "apply", "--plan", plan, newSyslog)
	f.want(changed, fates{"sw2": untouched})
}

func aPlanIsRefusedAfterATemplateEdit(f *fabric) {
	plan := f.savePlan(newSyslog)
	f.edit("salt/mlag/templates/mlag.jinja", "name mlag-peer", "name unreviewed")
	const refused = `:\s+.*refused, since the rendered text has changed since the plan was made`
	f.Expect(1, "sw3"+refused+`(?s:.*)sw4`+refused, "apply", "--plan", plan, newSyslog, "--parallel", "1")
	f.want(changed, fates{"sw3": untouched, "sw4": untouched})
}

func aKilledPlanIsFinished(f *fabric) {
	apply := []string{"apply", "--plan", f.savePlan(newSyslog), newSyslog, "--batch", "1"}
	process := make(chan *os.Process, 1)
	// The process dies as sw3 commits, so it never hears of that.
	f.lab.Switch("sw3").WatchCommits(func(string, string) { _ = (<-process).Kill() })
	d := f.Spawn(apply...)
	process <- d.Command.Process
	if err := d.Command.Wait(); err == nil {
		f.T.Fatalf("it was not killed: %s", d)
	}
	f.lab.Switch("sw3").WatchCommits(nil)
	f.lastJob("2 changed, 2 interrupted")
	f.Expect(0, "", apply...)
	// The dead job's save may have got through, and another does no harm.
	f.want(changed, fates{"sw3": {kept: 1, saves: max(f.standingOf("sw3").saves-f.marks["sw3"].saves, 1), changed: true}})
	f.wantLine(newSyslogLine)
	f.Expect(0, "", apply...)
	f.want(untouched, nil)
}

func aDeadJobsTrialIsUndone(f *fabric) {
	apply := verified("--plan", f.savePlan(newSyslog), newSyslog, "--revert-after", "1h", "--batch", "1")
	awaitChecks, release := f.holdChecks("sw2")
	d := f.Spawn(apply...)
	awaitChecks()
	d.Kill()
	release()
	f.Expect(0, "an earlier change was cut short before its checks, so it has been undone", apply...)
	f.want(changed, fates{"sw2": {reverted: 1, kept: 1, saves: 1, changed: true}})
	f.wantLine(newSyslogLine)
}

// stopAtTheLeaves rolls out a change that is good for the spines alone, and returns the job's id.
func (f *fabric) stopAtTheLeaves() string {
	f.T.Helper()
	f.edit("salt/mlag/templates/mlag.jinja", "{{ mlag.peer_address }}", "10.253.0.9")
	f.Expect(1, "the check 'mlag' failed", verified("-t", "*", newSyslog, "--canary", "1", "--batch", "2", "--never-together", "mlag:domain")...)
	f.want(changed, fates{"sw3": undone, "sw4": untouched})
	return f.lastJob("2 changed, 1 failed, 1 skipped")
}

// restored is the fate of a switch that is rolled back, which takes no session.
var restored = fate{saves: 1, changed: true}

func aStoppedJobIsRolledBack(f *fabric) {
	before := f.marks
	jid := f.stopAtTheLeaves()
	f.Expect(0, "is back, and saved", "rollback", jid)
	f.want(untouched, fates{"sw1": restored, "sw2": restored})
	f.wantRestored(before)
	f.Expect(0, "already the one from before", "rollback", jid)
	f.want(untouched, nil)
}

func aKilledJobIsRolledBack(f *fabric) {
	before := f.marks
	awaitChecks, release := f.holdChecks("sw2")
	d := f.Spawn(verified("-t", "*", newSyslog, "--revert-after", "1h", "--batch", "1")...)
	awaitChecks()
	d.Kill()
	release()
	f.Expect(0, "", "rollback", f.lastJob("1 changed, 3 interrupted"))
	f.want(untouched, fates{"sw1": {kept: 1, saves: 2}, "sw2": undone})
	f.wantRestored(before)
}

func aRollbackSparesAnEditByHand(f *fabric) {
	before := f.marks
	jid := f.stopAtTheLeaves()
	f.editByHand("sw2")
	f.mark()
	f.Expect(1, `sw2:\s+.*a rollback would undo that too.*force`, "rollback", jid)
	f.want(untouched, fates{"sw1": restored})
	f.Expect(0, "vlan.*999", "rollback", jid, "--force")
	f.want(untouched, fates{"sw2": restored})
	f.wantRestored(before)
}

func sigintReverts(f *fabric) {
	d := f.Spawn("apply", "-t", "*", newSyslog, "--verify", "--settle", "1h", "--canary", "1")
	f.awaitTimer("sw1", true)
	d.Signal(os.Interrupt)
	d.Await("the change was undone, and nothing was saved")
	if _ = d.Command.Wait(); d.Command.ProcessState.ExitCode() != 1 {
		f.T.Errorf("%v: %s", d.Command.ProcessState, d)
	}
	f.want(untouched, fates{"sw1": undone})
}

func aBrokenMLAGIsReverted(f *fabric) {
	f.Expect(1, "the check 'mlag' failed.*the change was undone",
		verified("-t", "I@fabric:role:leaf", `pillar={"mlag":{"peer_address":"10.253.0.9"}}`, "--never-together", "mlag:domain")...)
	f.want(untouched, fates{"sw3": undone})
}

func anUplinkMayBeShut(f *fabric) {
	f.Write("salt/drain.sls", `drain: {netconfig.managed: [template_source: "interface Ethernet49\n   shutdown"]}`)
	f.Expect(0, "(?s)passed its checks.*shutdown", verified("-d", "sw3", "drain")...)
	f.want(untouched, fates{"sw3": changed})
}
