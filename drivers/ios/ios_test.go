package ios_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/drivers/ios"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/ios"
	"goproxy/internal/testkit"
	"goproxy/value"
)

type device interface {
	drivers.Conn
	drivers.Editor
	drivers.Timer
	drivers.Limiter
}

// rig is a switch, and the driver's connection to it.
type rig struct {
	device
	t  *testing.T
	sw *simulated.Switch
}

func newRig(t *testing.T, args ...any) rig {
	t.Parallel()
	sw, err := simulated.New(simulated.Options{Name: "sw1", Password: hoptest.Password})
	testkit.Must(t, err)
	server, err := lab.ServeSSH(sw)
	testkit.Must(t, err)
	t.Cleanup(func() { server.Close() })
	conn, err := ios.Driver().New(drivers.Login{
		Host: "127.0.0.1", Username: "admin", Password: hoptest.Password, Timeout: 20 * time.Second,
		Options: value.NewDict(append([]any{"port", server.Port(), "fingerprint", server.Fingerprint()}, args...)...),
	})
	testkit.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	r := rig{conn.(device), t, sw}
	r.configure("archive", "path flash:archive")
	return r
}

func (r rig) configure(lines ...string) {
	_, err := r.sw.Exec(slices.Concat([]string{"configure terminal"}, lines, []string{"end"})...)
	testkit.Must(r.t, err)
}

func (r rig) edit(edit drivers.LiveEdit, texts ...string) error {
	for _, text := range texts {
		commands, err := ios.Driver().Syntax.Split(text)
		testkit.Must(r.t, err)
		edit.Texts = append(edit.Texts, commands)
	}
	return r.Edit(r.t.Context(), edit)
}

func (r rig) running() string {
	config, err := r.Config(r.t.Context(), drivers.Running)
	testkit.Must(r.t, err)
	return config
}

func (r rig) expect(config, text string, want bool) {
	r.t.Helper()
	if strings.Contains(config, text) != want {
		r.t.Errorf("holding %q should be %v of:\n%s", text, want, config)
	}
}

func (r rig) expectSame(before, after string) {
	r.t.Helper()
	if diff := ios.Driver().Syntax.(drivers.Estimator).Diff(before, after); diff != "" {
		r.t.Errorf("the configs differ:\n%s", diff)
	}
}

func (r rig) timers() []drivers.Session {
	status, err := r.Status(r.t.Context())
	testkit.Must(r.t, err)
	return status.Sessions
}

const (
	loopback = "interface Loopback7\n description why? {$x} [é] \"a\\b\"\n"
	banner   = "banner motd ^C\nWho goes there?\nsw1#\n% end @ # }\n\n  reload\n^C\n"
)

func withLines(config, lines string) string {
	return config[:strings.LastIndex(config, "\nend")+1] + lines + "end\n"
}

func TestMergeAndSave(t *testing.T) {
	r := newRig(t)
	r.configure("username old secret x")
	before, err := r.Digest(t.Context())
	testkit.Must(t, err)
	testkit.Must(t, r.edit(drivers.LiveEdit{}, loopback, banner+"no username old\n"))
	r.expect(r.running(), loopback, true)
	r.expect(r.running(), banner, true)
	r.expect(r.running(), "username old", false)
	r.expect(r.sw.Startup(), loopback, false)
	if after, err := r.Digest(t.Context()); err != nil || after == before {
		t.Errorf("the digest went from %s to %s: %v", before, after, err)
	}
	testkit.Must(t, r.Save(t.Context()))
	r.expect(r.sw.Startup(), loopback, true)
}

func TestMergeStopsAtARefusalAndIsUndone(t *testing.T) {
	r := newRig(t, "dest_file_system", "bootflash:")
	r.configure("vlan 5")
	testkit.Must(t, r.Checkpoint(t.Context(), "before"))
	testkit.Must(t, r.edit(drivers.LiveEdit{}, banner))
	testkit.Must(t, r.Checkpoint(t.Context(), "before"))
	before := r.running()

	err := r.edit(drivers.LiveEdit{}, loopback+" frobnicate\nvlan 9\n")
	if rejection, ok := errors.AsType[*drivers.Rejection](err); !ok || rejection.Command.Line != 3 {
		t.Fatalf("got %v, want a refusal of line 3", err)
	}
	r.expect(r.running(), loopback, true)
	r.expect(r.running(), "vlan 9", false)

	kept, err := r.ReadCheckpoint(t.Context(), "before")
	testkit.Must(t, err)
	r.expectSame(before, kept)
	testkit.Must(t, r.Undo(t.Context(), "before"))
	r.expectSame(before, r.running())
	r.expect(r.running(), "file prompt", false)

	hoptest.Expect(t, r.Undo(t.Context(), "missing"), "rejected")
	hoptest.Expect(t, r.Checkpoint(t.Context(), "a b"), "cannot be the name")
}

func TestReplace(t *testing.T) {
	r := newRig(t)
	base := r.running()
	r.configure("vlan 9", "username old secret x")
	before, wanted := r.running(), withLines(base, loopback+banner)

	hoptest.Expect(t, r.edit(drivers.LiveEdit{Replace: true}, withLines(wanted, "frobnicate\n")), "rejected", "frobnicate")
	r.expectSame(before, r.running())

	testkit.Must(t, r.edit(drivers.LiveEdit{Replace: true}, wanted))
	r.expect(r.running(), loopback, true)
	r.expect(r.running(), banner, true)
	r.expect(r.running(), "vlan 9", false)
	r.expect(r.running(), "username old", false)
	r.expect(strings.Join(r.sw.Files(), "\n"), "candidate", false)
	if timers := r.timers(); timers != nil {
		t.Errorf("left %v", timers)
	}
}

func TestTimer(t *testing.T) {
	for name, replace := range map[string]bool{"merge": false, "replace": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			before, text, edit := r.running(), loopback, drivers.LiveEdit{Replace: replace, RevertAfter: 5 * time.Minute}
			if replace {
				text = withLines(before, loopback)
			}
			testkit.Must(t, r.edit(edit, text))
			if timers := r.timers(); len(timers) != 1 || timers[0].State != drivers.UnderTimer || timers[0].RevertAt.IsZero() {
				t.Errorf("got %v, want a timer and its end", timers)
			}
			testkit.Must(t, r.Revert(t.Context(), ""))
			r.expectSame(before, r.running())
			_, err := r.Confirm(t.Context(), "")
			hoptest.Expect(t, err, "No Rollback Confirmed Change pending")

			testkit.Must(t, r.edit(edit, text))
			r.expect(r.sw.Startup(), loopback, false)
			receipt, err := r.Confirm(t.Context(), "")
			testkit.Must(t, err)
			r.expect(r.sw.Startup(), loopback, true)
			if timers := r.timers(); timers != nil || !receipt.Applied || !receipt.Saved {
				t.Errorf("got %+v, and left %v", receipt, timers)
			}
		})
	}
}

func TestRefusalsComeBeforeAnyChange(t *testing.T) {
	r := newRig(t)
	r.configure("no archive")
	before, files := r.running(), r.sw.Files()
	for reason, edit := range map[string]drivers.LiveEdit{
		"replacing the config needs the archive": {Replace: true},
		"timer needs the archive":                {RevertAfter: time.Minute},
		"whole minutes":                          {RevertAfter: 90 * time.Second},
		"from 1 to 120":                          {RevertAfter: 121 * time.Minute},
	} {
		err := r.edit(edit, loopback)
		if hoptest.Expect(t, err, reason); !errors.Is(err, drivers.ErrNotSent) {
			t.Errorf("%v is not marked as not sent", err)
		}
	}
	r.expectSame(before, r.running())
	if diff := cmp.Diff(files, r.sw.Files()); diff != "" || r.timers() != nil {
		t.Errorf("a timer or a file was left:\n%s", diff)
	}
}

func TestSavingByHand(t *testing.T) {
	r := newRig(t)
	r.configure("vlan 77")
	_, err := r.Run(t.Context(), []string{"copy run start"}, drivers.Text)
	testkit.Must(t, err)
	r.expect(r.sw.Startup(), "vlan 77", true)
}

func TestReading(t *testing.T) {
	r := newRig(t)
	testkit.Must(t, r.Ping(t.Context()))
	if facts, err := r.Facts(t.Context()); err != nil || facts.Hostname != "sw1" || len(facts.Interfaces) == 0 {
		t.Errorf("got %+v, %v", facts, err)
	}
	outputs, err := r.Show(t.Context(), []string{"show running-config | include ^hostname"}, drivers.Text)
	if diff := cmp.Diff([]any{"hostname sw1\n"}, outputs); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	_, err = r.Show(t.Context(), []string{"write memory"}, drivers.Text)
	hoptest.Expect(t, err, "not known to only read")
	_, err = r.Show(t.Context(), []string{"show version"}, drivers.JSON)
	hoptest.Expect(t, err, "only text")
	_, err = r.Run(t.Context(), []string{"show frobs"}, drivers.Text)
	hoptest.Expect(t, err, "Invalid input")
}

func TestBadOptions(t *testing.T) {
	for key, text := range map[string]string{"transport": "telnet", "dest_file_system": "flash: x"} {
		_, err := ios.Driver().New(drivers.Login{Host: "127.0.0.1", Username: "admin", Options: value.NewDict(key, text)})
		hoptest.Expect(t, err, key)
	}
}

func TestBodiesAreMergedReplacedAndUndoneWhole(t *testing.T) {
	const bodies = "aaa authentication fail-message ^C\n### no?\n^C\n" +
		"crypto pki certificate chain CA\n certificate ca 01\n  30820330 30820218\n  \tquit\n" +
		"macro name DESK\n#macro keywords $V\ndo write memory\n@\n" +
		"macro auto execute DESK {\nif [[ $LINKUP == YES ]]\nthen conf t\n\nend\nwrite memory\nfi\n}\n"
	r := newRig(t)
	before, saved := r.running(), r.sw.Startup()
	testkit.Must(t, r.Checkpoint(t.Context(), "without"))
	testkit.Must(t, r.edit(drivers.LiveEdit{}, bodies+"vlan 7\n"))
	with := withLines(before, strings.Replace(bodies, "\n\n", "\n", 1)+"vlan 7\n")
	r.expectSame(with, r.running())
	testkit.Must(t, r.Checkpoint(t.Context(), "with"))
	testkit.Must(t, r.Undo(t.Context(), "without"))
	r.expectSame(before, r.running())
	testkit.Must(t, r.edit(drivers.LiveEdit{Replace: true}, with))
	r.expectSame(with, r.running())
	testkit.Must(t, r.Undo(t.Context(), "with"))
	r.expectSame(with, r.running())

	r.sw.Remark("macro auto", "Not today", true)
	hoptest.Expect(t, r.edit(drivers.LiveEdit{}, bodies), "did not ask", "Not today")
	if r.sw.Startup() != saved {
		t.Error("a line of a body has run")
	}
}
