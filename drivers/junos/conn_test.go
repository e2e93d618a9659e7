package junos_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"goproxy/drivers"
	"goproxy/drivers/getters"
	"goproxy/drivers/junos"
	"goproxy/internal/lab"
	"goproxy/internal/lab/fault"
	labjunos "goproxy/internal/lab/junos"
	"goproxy/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type device interface {
	drivers.Conn
	drivers.Stager
	drivers.Committer
	drivers.Timer
	drivers.Restorer
	getters.Provider
}

// rig is a simulated switch, and a connection to it.
type rig struct {
	device
	t       *testing.T
	sw      *labjunos.Switch
	server  *lab.Server
	skipped atomic.Int64 // how far the switch's clock is ahead
}

func newRig(t *testing.T, config string) *rig { return newRigOf(t, labjunos.Options{Config: config}) }

func newRigOf(t *testing.T, o labjunos.Options) *rig {
	r := &rig{t: t}
	o.Name, o.Now = "sw1", func() time.Time { return time.Now().Add(time.Duration(r.skipped.Load())) }
	var err error
	r.sw, err = labjunos.New(o)
	must(t, err)
	r.server, err = lab.ServeSSH(r.sw)
	must(t, err)
	t.Cleanup(func() { _ = r.server.Close() })
	r.device = r.connect("admin", "admin", time.Minute)
	return r
}

func (r *rig) connect(user, password string, timeout time.Duration) device {
	conn, err := junos.Driver().New(drivers.Login{
		Host: "127.0.0.1", Username: user, Password: password, Timeout: timeout,
		Options: value.NewDict("port", r.server.Port(), "fingerprint", r.server.Fingerprint()),
	})
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn.(device)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func equal[T any](t *testing.T, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(opts, cmpopts.EquateEmpty())...); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func (r *rig) candidate(session string, texts ...string) drivers.Candidate {
	c := drivers.Candidate{Session: session}
	for _, text := range texts {
		commands, err := junos.Driver().Syntax.Split(text)
		must(r.t, err)
		c.Texts = append(c.Texts, commands)
	}
	return c
}

// rename stages a new host name, which is also the session's.
func (r *rig) rename(name string) {
	r.t.Helper()
	_, _, err := r.Stage(r.t.Context(), r.candidate(name, "set system host-name "+name))
	must(r.t, err)
}

func (r *rig) commit(commit drivers.Commit) drivers.CommitResult {
	r.t.Helper()
	r.rename(commit.Session)
	receipt, err := r.Commit(r.t.Context(), commit)
	must(r.t, err)
	return receipt
}

func (r *rig) console(lines ...string) {
	r.t.Helper()
	_, err := r.sw.Exec(lines...)
	must(r.t, err)
}

// expect checks the host name, and what is unfinished on the switch.
func (r *rig) expect(hostname string, pending ...string) {
	r.t.Helper()
	if running := r.sw.Running(); !strings.Contains(running, "host-name "+hostname+";") {
		r.t.Fatalf("the host name is not %s:\n%s", hostname, running)
	}
	equal(r.t, r.sw.Pending(), pending)
}

type states = map[string]drivers.SessionState

func (r *rig) states() states {
	r.t.Helper()
	status, err := r.Status(r.t.Context())
	must(r.t, err)
	all := states{}
	for _, s := range status.Sessions {
		all[s.Name] = s.State
	}
	return all
}

// onCommit has decide pick the fault for each commit.
func (r *rig) onCommit(decide func() fault.Fault) {
	r.sw.Inject(func(request fault.Request) fault.Fault {
		if strings.HasPrefix(request.Commands[0], "commit-configuration") {
			return decide()
		}
		return fault.Fault{}
	})
}

func TestPreviewGivesTheDiffAndLeavesNothing(t *testing.T) {
	r := newRig(t, "")
	for text, want := range map[string]string{
		"system {\n host-name new;\n}":                   "[edit system]\n-  host-name sw1;\n+  host-name new;",
		"# why\nset system host-name new":                "[edit system]\n-  host-name sw1;\n+  host-name new;",
		"set system host-name sw1\ndelete snmp location": "", // with a warning
		`set snmp location "</rpc>]]>]]><commit/>&amp;"`: "</rpc>]]>]]><commit/>&amp;",
	} {
		preview, err := r.Preview(t.Context(), r.candidate("s", text), true)
		must(t, err)
		if !strings.Contains(preview.Diff, want) || (want == "") != (preview.Diff == "") || (want == "") != (preview.Running == preview.Proposed) {
			t.Errorf("%q gave %+v", text, preview)
		}
		r.expect("sw1")
	}
	equal(t, r.sw.Commits(), 0)
}

func TestReplaceInEitherFormat(t *testing.T) {
	r := newRig(t, "")
	braces := r.sw.Running()
	set, err := r.sw.Exec("show configuration | display set")
	must(t, err)
	for _, text := range []string{braces, set} {
		r.console("configure", "set snmp location attic", "commit and-quit")
		c := r.candidate("s", text, "set system host-name later")
		c.Replace = true
		_, _, err := r.Stage(t.Context(), c)
		must(t, err)
		_, err = r.Commit(t.Context(), drivers.Commit{Session: "s"})
		must(t, err)
		equal(t, r.sw.Running(), strings.Replace(braces, "sw1", "later", 1))
	}
}

func TestARefusedStatementNamesItsLine(t *testing.T) {
	r := newRig(t, "")
	for text, line := range map[string]int{
		"interfaces {\n\n ge-0/0/1 {\n  unt 0;\n }\n}":                                                    4,
		"interfaces {\n ge-0/0/1 {\n  description unt;\n  unt 0;\n }\n ge-0/0/2 {\n  unt 0;\n }\n}":       4,
		"set interfaces ge-0/0/1 description unt\n#\nset interfaces ge-0/0/1 unt 0\nset snmp contact unt": 3,
	} {
		_, _, err := r.Stage(t.Context(), r.candidate("s", "set snmp location attic", text))
		rejection, ok := errors.AsType[*drivers.Rejection](err)
		if !ok || rejection.Command.Line != line || !strings.HasSuffix(rejection.Reason, "syntax error (the simulator does not know this word): 'unt'") {
			t.Errorf("%q gave %#v, want line %d", text, err, line)
		}
		r.expect("sw1")
	}
}

func TestAnEditToAProtectedStatementFailsTheWholeLoad(t *testing.T) {
	r := newRig(t, "")
	r.console("configure", "set snmp community hush authorization read-only", "protect snmp community hush", "commit and-quit")
	for _, text := range []string{
		"set system host-name new\nset snmp community hush authorization read-write\nset snmp location attic",
		"set system host-name new\ndelete snmp\nset snmp location attic",
		"system host-name new;\nsnmp community hush authorization read-write;\nsnmp location attic;",
	} {
		_, _, err := r.Stage(t.Context(), r.candidate("s", text))
		wantError(t, err, "is protected")
		if rejection, ok := errors.AsType[*drivers.Rejection](err); !ok || rejection.Command.Line != 2 || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gave %#v, want line 2 and no secret", text, err)
		}
		r.expect("sw1")
	}
	c := r.candidate("s", "set system host-name new")
	c.Replace = true
	_, err := r.Preview(t.Context(), c, false)
	wantError(t, err, "must first delete everything")
	r.expect("sw1")
}

func TestARefusedLineWithACommentKeepsItsSecret(t *testing.T) {
	r := newRig(t, "")
	_, _, err := r.Stage(t.Context(), r.candidate("s", "system {\n encrypted-password \"$6$hush\"; ## SECRET-DATA\n}"))
	wantError(t, err, `rejected "encrypted-password <removed>;"`)
}

func TestRestoreSparesACommitThatItWaitedFor(t *testing.T) {
	r := newRig(t, "")
	r.commit(drivers.Commit{Session: "ours", Checkpoint: "a"})
	r.console("configure exclusive", "set system host-name theirs")
	var tries atomic.Int32
	r.sw.Inject(func(request fault.Request) fault.Fault {
		if request.Commands[0] == "lock-configuration" && tries.Add(1) == 2 {
			_, _ = r.sw.Exec("commit and-quit")
		}
		return fault.Fault{}
	})
	_, err := r.Restore(t.Context(), "a")
	wantError(t, err, "someone else changed the config")
	equal(t, errors.Is(err, drivers.ErrNotSent), true)
	r.expect("theirs")
}

func TestAConfigThatFailsItsCheck(t *testing.T) {
	r := newRig(t, "")
	c := r.candidate("s", "delete system root-authentication")
	_, err := r.Preview(t.Context(), c, false)
	wantError(t, err, `rejected "commit check"`)
	_, _, err = r.Stage(t.Context(), c)
	must(t, err)
	receipt, err := r.Commit(t.Context(), drivers.Commit{Session: "s", Checkpoint: "a"})
	wantError(t, err, `rejected "commit"`)
	equal(t, receipt.Applied, false)
	equal(t, r.states(), states{"s": drivers.Pending})
	must(t, r.Discard(t.Context(), "s"))
	r.expect("sw1")
}

func TestRestoreFindsItsCheckpointAmongOthersCommits(t *testing.T) {
	r := newRig(t, "")
	r.commit(drivers.Commit{Session: "one", Checkpoint: "a"})
	receipt := r.commit(drivers.Commit{Session: "two", Checkpoint: "a"})
	r.console("configure", "set snmp location attic", "commit and-quit")
	r.commit(drivers.Commit{Session: "three", Checkpoint: "ab"})
	r.skipped.Store(int64(time.Hour))
	restored, err := r.Restore(t.Context(), "a")
	must(t, err)
	equal(t, restored, drivers.CommitResult{Applied: true, Saved: true, After: receipt.Before})
	r.expect("one")
	_, err = r.Restore(t.Context(), "b")
	wantError(t, err, "no longer in the device's commit history")
	r.expect("one")
}

func TestTheEndsOfATimer(t *testing.T) {
	for name, c := range map[string]struct {
		end      func(*rig) error
		hostname string
		want     states
	}{
		"confirmed": {func(r *rig) error { _, err := r.Confirm(r.t.Context(), "new"); return err }, "new", states{"new": drivers.Committed}},
		"reverted":  {func(r *rig) error { return r.Revert(r.t.Context(), "new") }, "sw1", nil},
		"run out": {func(r *rig) error {
			r.skipped.Store(int64(2 * time.Minute))
			_, err := r.Confirm(r.t.Context(), "new")
			wantError(r.t, err, "not under a commit timer")
			wantError(r.t, r.Revert(r.t.Context(), "new"), "not under a commit timer")
			return nil
		}, "sw1", nil},
		"checked at the console": {func(r *rig) error {
			_, err := r.sw.Exec("configure", "commit check", "exit")
			return err
		}, "new", states{"new": drivers.Committed}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			equal(t, r.commit(drivers.Commit{Session: "new", RevertAfter: 61 * time.Second}).Saved, false)
			r.device = r.connect("admin", "admin", time.Minute) // another goproxy
			r.skipped.Store(int64(time.Minute))
			_, err := r.Preview(t.Context(), r.candidate("dry", "set snmp location attic"), false)
			must(t, err)
			r.expect("new", "timer") // a dry run confirms nothing
			status, err := r.Status(t.Context())
			must(t, err)
			equal(t, status.Sessions, []drivers.Session{{Name: "new", State: drivers.UnderTimer, RevertAt: time.Now().Add(time.Minute)}},
				cmpopts.EquateApproxTime(20*time.Second))
			must(t, c.end(r))
			r.expect(c.hostname)
			equal(t, r.states(), c.want)
		})
	}
}

func TestAReleaseThatReportsItsTimerIsBelieved(t *testing.T) {
	r := newRig(t, "")
	r.commit(drivers.Commit{Session: "new", RevertAfter: time.Hour})
	r.console("configure", "commit check", "exit")
	_, err := r.Preview(t.Context(), r.candidate("dry", "delete system root-authentication"), false)
	wantError(t, err, `rejected "commit check"`)
}

func TestAReleaseThatDoesNotReportItsTimerGoesByTheClock(t *testing.T) {
	r := newRigOf(t, labjunos.Options{Release: labjunos.Release214})
	r.commit(drivers.Commit{Session: "new", RevertAfter: time.Minute})
	equal(t, r.states(), states{"new": drivers.UnderTimer})
	_, err := r.Preview(t.Context(), r.candidate("dry", "set snmp location attic"), false)
	must(t, err)
	r.expect("new", "timer")

	r.console("configure", "commit check", "exit")
	r.skipped.Store(int64(3 * time.Minute))
	equal(t, r.states(), states{"new": drivers.UnderTimer})
	r.skipped.Store(int64(5 * time.Minute))
	equal(t, r.states(), states{"new": drivers.Committed})
}

func TestOthersWorkIsLeftAlone(t *testing.T) {
	r := newRig(t, "")
	r.console("configure", "set snmp location attic")
	_, _, err := r.Stage(t.Context(), r.candidate("s", "set system host-name new"))
	wantError(t, err, "someone has uncommitted changes")
	must(t, r.Discard(t.Context(), "s"))
	r.expect("sw1", "changes")

	r.console("commit confirmed 5", "exit")
	equal(t, r.states(), states{"commit confirmed by root": drivers.UnderTimer})

	r.console("configure exclusive", "commit", "set snmp location cellar")
	_, err = r.connect("admin", "admin", time.Second).Preview(t.Context(), r.candidate("s", "set system host-name new"), false)
	wantError(t, err, "locked by: root")
	r.expect("sw1", "lock", "changes")
}

func TestAnotherGoproxysLockIsWaitedFor(t *testing.T) {
	r := newRig(t, "")
	r.rename("first")
	var tries atomic.Int32
	refused, done := make(chan struct{}), make(chan string)
	r.sw.Inject(func(request fault.Request) fault.Fault {
		if request.Commands[0] == "lock-configuration" && tries.Add(1) == 2 {
			close(refused)
		}
		return fault.Fault{}
	})
	other, c := r.connect("admin", "admin", time.Minute), r.candidate("second", "set system host-name second")
	go func() {
		preview, _ := other.Preview(t.Context(), c, false)
		done <- preview.Diff
	}()
	<-refused
	_, err := r.Commit(t.Context(), drivers.Commit{Session: "first"})
	must(t, err)
	equal(t, <-done, "[edit system]\n-  host-name first;\n+  host-name second;")
}

func TestASessionEndsWithItsConnection(t *testing.T) {
	r := newRig(t, "")
	r.rename("new")
	must(t, r.Close())
	if _, err := r.Commit(t.Context(), drivers.Commit{Session: "new"}); !errors.Is(err, drivers.ErrNotSent) {
		t.Fatal(err)
	}
	equal(t, r.states(), nil)
	equal(t, r.sw.Commits(), 0)
}

// settled waits for the switch to notice that a connection has gone.
func (r *rig) settled() states {
	for range 500 {
		if all := r.states(); all["new"] != drivers.Pending {
			return all
		}
		time.Sleep(10 * time.Millisecond)
	}
	return r.states()
}

func TestStatusTellsWhatBecameOfAnUnansweredCommit(t *testing.T) {
	for f, want := range map[fault.Fault]states{
		{Kind: fault.Drop}:                nil,
		{Kind: fault.Garble}:              nil,
		{Kind: fault.Drop, After: true}:   {"new": drivers.Committed},
		{Kind: fault.Garble, After: true}: {"new": drivers.Committed},
	} {
		r := newRig(t, "")
		r.rename("new")
		r.onCommit(func() fault.Fault { return f })
		receipt, err := r.Commit(t.Context(), drivers.Commit{Session: "new"})
		if err == nil || errors.Is(err, drivers.ErrNotSent) || receipt.Applied {
			t.Fatalf("%v gave %v, %v", f, receipt, err)
		}
		equal(t, r.settled(), want)
	}
}

func TestASlowCommitStaysPendingUntilItEnds(t *testing.T) {
	r := newRig(t, "")
	r.rename("new")
	ctx, giveUp := context.WithCancel(t.Context())
	proceed := make(chan struct{})
	r.onCommit(func() fault.Fault {
		giveUp()
		<-proceed
		return fault.Fault{}
	})
	_, err := r.Commit(ctx, drivers.Commit{Session: "new"})
	meanwhile, discarded := r.states(), r.Discard(t.Context(), "new")
	close(proceed)
	wantError(t, err, "canceled")
	equal(t, meanwhile, states{"new": drivers.Pending})
	wantError(t, discarded, "may still be committing")
	equal(t, r.settled(), states{"new": drivers.Committed})
}

func TestARefusedLogin(t *testing.T) {
	err := newRig(t, "").connect("admin", "wrong", time.Minute).Ping(t.Context())
	if !errors.Is(err, drivers.ErrLogin) || !errors.Is(err, drivers.ErrNotSent) {
		t.Fatal(err)
	}
}

func TestCommands(t *testing.T) {
	r := newRig(t, "")
	outputs, err := r.Show(t.Context(), []string{`show version | match "HOST|nothing"`, "show configuration system | display set | match host-name"}, drivers.Text)
	must(t, err)
	equal(t, outputs, []any{"Hostname: sw1", "set system host-name sw1"})
	_, err = r.Show(t.Context(), []string{"show nonsense"}, drivers.Text)
	wantError(t, err, `rejected "show nonsense": syntax error`)
	_, err = r.Show(t.Context(), []string{"request system reboot"}, drivers.Text)
	wantError(t, err, "not known to only read")
}

func TestFactsAndGetters(t *testing.T) {
	r := newRig(t, "")
	r.console("configure", "set system domain-name example.net", "commit and-quit")
	facts, err := r.Facts(t.Context())
	must(t, err)
	equal(t, facts, drivers.Facts{Hostname: "sw1", FQDN: "sw1.example.net", Vendor: "Juniper", Model: "EX4400-48T", OSVersion: "24.4R2.21"},
		cmpopts.IgnoreFields(facts, "Serial", "Uptime", "Interfaces"))
	if facts.Serial == "" || facts.Uptime < 24*time.Hour || len(facts.Interfaces) == 0 {
		t.Errorf("%+v", facts)
	}
	addresses, err := r.Getters().Addresses(t.Context())
	must(t, err)
	equal(t, value.Repr(addresses.Value()), "{'me0.0': {'ipv4': {'192.0.2.10': {'prefix_length': 24}}}}")
}
