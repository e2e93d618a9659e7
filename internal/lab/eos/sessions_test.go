package eos_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/lab/eos"
)

func TestDiffFormats(t *testing.T) {
	const header = "--- system:/running-config\n+++ session:/a-session-config\n"
	for release, want := range map[eos.Release]string{
		eos.Release428: "@@ -11,6 +11,7 @@\n interface Ethernet1\n !\n interface Ethernet2\n+   description x\n !\n interface Ethernet3\n !\n",
		eos.Release432: "interface Ethernet2\n+   description x\n",
	} {
		b := newBench(t, eos.Options{Release: release})
		check(t, "no change", b.run("configure session a;hostname sw1;end;show session-config named a diffs"), "")
		check(t, "diff", b.run("configure session a;interface Ethernet2;description x;show session-config diffs"), header+want)
		check(t, "commits", b.Commits(), 0)
	}
}

func TestOwnConfigAsAReplaceChangesNothing(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.run("configure;username bob secret pw;vlan 5-9;interface Ethernet1;switchport access vlan 7;no vlan 7;ip access-list A;permit ip any any")
	lines := strings.ReplaceAll(b.run("show running-config"), "\n", ";")
	check(t, "diff", b.run("configure session a;rollback clean-config;"+lines+"show session-config named a diffs"), "")
}

func TestCommitOverwritesWhatOthersChanged(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.run("configure session a;hostname new")
	if _, err := b.Exec("configure", "banner motd", "hello", "EOF"); err != nil {
		t.Fatal(err)
	}
	check(t, "live edit", b.runs("hello"), true)
	b.run("configure session a commit")
	check(t, "live edit", b.runs("hello"), false)
	check(t, "committed", b.runs("hostname new"), true)
	check(t, "saved", strings.Contains(b.Startup(), "hostname new"), false)
	b.run("write memory")
	check(t, "startup", b.Startup(), b.Running())
	check(t, "commits", b.Commits(), 1)
}

func TestFailedLineLeavesTheSessionPending(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.refuses("configure session a;hostname new;nonsense;abort", 1002, "CLI command 4 of 5 'nonsense' failed: invalid command")
	check(t, "pending", fmt.Sprint(b.Pending()), "[a]")
	check(t, "earlier line", b.run("show session-config named a | include hostname"), "hostname new\n")
	b.wait(24 * time.Hour)
	check(t, "pending a day later", len(b.Pending()), 0)
}

func TestSessionNamesAndLimits(t *testing.T) {
	b := newBench(t, eos.Options{})
	b.run("configure session a;commit;configure session b;commit")
	b.refuses("configure session a", 1000, "already completed")
	b.refuses("configure session b commit", 1000, "already completed")
	b.refuses("configure session lost commit", 1000, "does not exist")
	check(t, "listed", strings.Contains(b.run("show configuration sessions"), "committed"), false)
	check(t, "in detail", strings.Count(b.run("show configuration sessions detail"), "committed"), 1)
	for i := range 5 {
		b.run(fmt.Sprint("configure session p", i))
	}
	b.refuses("configure session p5", 1000, "Maximum number of pending sessions")
	b.run("configure;service configuration session max pending 6;configure session p5")
}

func TestWaysOutOfASession(t *testing.T) {
	for _, escape := range []string{"hostname new;commit", "end;configure terminal;hostname new", "configure;hostname new"} {
		b := newBench(t, eos.Options{})
		b.run("configure session a;" + escape)
		check(t, escape, b.runs("hostname new"), true)
	}
	b := newBench(t, eos.Options{})
	b.refuses("configure session a;end;hostname new", 1002, "Invalid input")
	b.refuses("configure session a;vlan 5;exit;exit;hostname new", 1002, "6 of 6")
}

func TestACLEditsShowOnceTheirModeIsLeft(t *testing.T) {
	b := newBench(t, eos.Options{})
	check(t, "inside", b.run("configure session a;ip access-list A;permit ip any any;show session-config diffs"), "")
	check(t, "after", b.run("show session-config named a diffs | include permit"), "+   10 permit ip any any\n")
}

func TestTimerForms(t *testing.T) {
	session := func(state string, commitBy float64) object {
		s := object{"state": state, "commitUser": "admin", "description": "", "instances": object{}}
		if commitBy != 0 {
			s["commitBy"] = commitBy
		}
		return object{"a": s}
	}
	for release, want := range map[eos.Release]object{
		eos.Release428: {"sessions": session("pendingCommitTimer", 24*3600+90)},
		eos.Release431: {"sessions": session("pendingCommitTimer", epoch+90)},
		eos.Release432: {
			"sessions": session("committed", 0), "commitTimerSessionName": "a", "commitTimerExpireTime": epoch + 90.0,
			"mergeOnCommit": false, "saveToStartupConfigOnCommit": false,
		},
	} {
		want["maxSavedSessions"], want["maxOpenSessions"] = 1.0, 5.0
		got := newBench(t, eos.Options{Release: release}).last("json", "configure session a;commit timer 00:01:30;show configuration sessions")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", release, diff)
		}
	}
}

func TestTimer(t *testing.T) {
	start := func() (*bench, string) {
		b := newBench(t, eos.Options{})
		before := b.Running()
		b.refuses("configure session a;hostname new;commit timer 00:00:00", 1002, "timer")
		b.run("configure session a commit timer 00:01:00;configure;vlan 5")
		check(t, "timer", b.Timer(), "a")
		return b, before
	}

	b, before := start()
	b.refuses("configure session b;commit", 1000, "another session a is pending commit timer")
	b.refuses("configure replace startup-config", 1000, "pending commit timer")
	b.wait(59 * time.Second)
	b.run("write memory")
	b.wait(time.Second)
	check(t, "after expiry", b.Running(), before)
	check(t, "unconfirmed config saved", strings.Contains(b.Startup(), "hostname new"), true)
	b.refuses("configure session a commit", 1000, "does not exist")

	b, before = start()
	b.run("configure session a abort")
	check(t, "after abort", b.Running(), before)

	b, _ = start()
	b.run("configure session a commit")
	b.wait(time.Hour)
	check(t, "confirmed", b.runs("hostname new") && b.runs("vlan 5") && b.Timer() == "", true)
}

func TestCheckpointsAndFlash(t *testing.T) {
	b := newBench(t, eos.Options{})
	before := b.Running()
	for _, restore := range []string{"configure checkpoint restore mine", "configure replace flash:rollback-0", "configure replace checkpoint:mine", "reload now"} {
		b.run("configure checkpoint save mine;copy startup-config flash:rollback-0;configure session;hostname new;commit;" + restore)
		check(t, restore, b.Running(), before)
	}
	check(t, "more", b.run("more flash:rollback-0 | include ^hostname"), "hostname sw1\n")
	b.refuses("delete flash:rollback-0;more flash:rollback-0", 1000, "3 of 3")
	b.run(strings.Repeat("configure session;commit;", 20))
	check(t, "checkpoints", strings.Count(b.run("show configuration checkpoints"), "ckp-20231114-"), 20)
	b.refuses("configure checkpoint restore mine", 1000, "No such file")
}

func TestConcurrentOperators(t *testing.T) {
	b := newBench(t, eos.Options{})
	var operators sync.WaitGroup
	for i := range 4 {
		operators.Go(func() {
			for j := range 25 {
				name := fmt.Sprint("s", i)
				if _, err := b.Exec("configure", fmt.Sprint("vlan ", 100+i*25+j), "configure session "+name, "hostname x", "show session-config diffs", "abort"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	operators.Wait()
	check(t, "every live edit, and no aborted one", b.runs("vlan 100-199") && b.runs("hostname sw1"), true)
}
