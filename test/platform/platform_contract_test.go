package platform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/test/internal/rig"
)

func TestContractMergesOnceAndRollsBack(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		files := b.sw.Files()
		r := b.succeed(b.load(b.merge, "test=True")...)
		if !strings.Contains(r.Diff, "café") || strings.Contains(r.Comment, "estimate") != b.live {
			t.Errorf("the dry run: %s", r.Said)
		}
		if b.checkHolds(b.old); !slices.Equal(b.sw.Files(), files) {
			t.Errorf("the dry run left %q", b.sw.Files())
		}

		r = b.succeed(b.load(b.merge)...)
		merged := b.running()
		if !strings.Contains(r.Diff, "café") || !strings.Contains(merged, "café") || !strings.Contains(merged, "ten") {
			t.Errorf("%s\nleft:\n%s", r.Said, merged)
		}
		for _, test := range []string{"test=False", "test=True"} {
			if r := b.succeed(b.load(b.merge, test)...); r.Diff != "" || !strings.Contains(r.Said, `"already_configured": true`) {
				t.Errorf("again, with %s: %s", test, r.Said)
			}
		}
		b.checkHolds(merged)
		for range 2 {
			b.succeed("net.rollback")
			b.checkHolds(b.old)
		}
	})
}

func TestContractReplaces(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		want, whole := rehearse(t, b.platform, b.merge)
		b.succeed(b.load(fmt.Sprintf(b.vlan, 77))...)
		before, files := b.running(), b.sw.Files()
		if r := b.succeed(b.load(whole, "replace=True", "test=True")...); !strings.Contains(r.Diff, "77") {
			t.Errorf("the dry run: %s", r.Said)
		}
		if b.checkHolds(before); !slices.Equal(b.sw.Files(), files) {
			t.Errorf("the dry run left %q", b.sw.Files())
		}
		if r := b.succeed(b.load(whole, "replace=True")...); !strings.Contains(r.Diff, "77") || !strings.Contains(r.Diff, "café") {
			t.Errorf("the replace: %s", r.Said)
		}
		for _, test := range []string{"test=False", "test=True"} {
			if r := b.succeed(b.load(whole, "replace=True", test)...); r.Diff != "" {
				t.Errorf("again, with %s: %s", test, r.Said)
			}
		}
		b.checkHolds(want)
		b.succeed("net.rollback")
		b.checkHolds(before)
	})
}

func TestContractNamesABadLineAndKeepsItsRollback(t *testing.T) {
	onEach(t, func(_ *testing.T, b *bench) {
		b.succeed(b.load(fmt.Sprintf(b.vlan, 77))...)
		before := b.running()
		b.refuse(`change\.cfg(:|, line )2\b.*frobnicate`, b.load(b.bad)...)
		b.checkHolds(before)
		b.succeed("net.rollback")
		b.checkHolds(b.old)
	})
}

func TestContractTimer(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		want, whole := rehearse(t, b.platform, b.merge)
		timed := b.load(b.merge, "revert_in=1")
		if !b.timesMerges {
			b.refuse("not for a merge", timed...)
			b.refuse("not for a merge", append(timed, "test=True")...)
			b.checkHolds(b.old)
			timed = b.load(whole, "revert_in=1", "replace=True")
		}
		start := func() string {
			id := b.succeed(timed...).CommitID
			if id == "" || b.running() != want || b.startup() != b.old && !b.savesAtOnce {
				t.Fatalf("the change %q should run unsaved:\n%s", id, b.running())
			}
			return id
		}

		id := start()
		b.refuse("net.confirm_commit "+id, "net.load_config", "text="+fmt.Sprintf(b.vlan, 77))
		b.refuse("Unable to find", "net.confirm_commit", "20200101000000000000")
		b.succeed("net.cancel_commit", id)
		b.checkHolds(b.old)

		id = start()
		b.outlastTimer()
		b.checkHolds(b.old)
		b.refuse("Unable to find", "net.confirm_commit", id)

		b.succeed("net.confirm_commit", start())
		b.outlastTimer()
		b.checkHolds(want)
		b.succeed("net.rollback")
		b.checkHolds(b.old)
	})
}

func TestContractHoldsTextUntilTheCommit(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.merge, "commit=False")...)
		b.succeed(b.load(fmt.Sprintf(b.vlan, 77), "commit=False")...)
		b.checkHolds(b.old)
		b.succeed("net.commit")
		want, _ := rehearse(t, b.platform, b.merge+fmt.Sprintf(b.vlan, 77))
		b.checkHolds(want)
	})
}

func TestContractGuardsTheLogin(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.refuse("takes away the user admin", b.load(b.lockout)...)
		b.refuse("takes away the user admin", b.load(b.lockout, "test=True")...)
		b.loginWith("not-the-password", rig.LongTimeout)
		if r := b.Call(b.load(b.merge)...); r.Code != 1 || !strings.Contains(r.Said, "the login was refused") || strings.Contains(r.Said, "not-the-password") {
			t.Error(r.Said)
		}
		b.checkHolds(b.old)
	})
}

func TestContractMasksSecrets(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		for _, call := range [][]string{b.load(b.secret, "test=True"), b.load(b.secret)} {
			if r := b.succeed(call...); strings.Contains(r.Said, plantedSecret) || !strings.Contains(r.Said, "masked:") {
				t.Errorf("%q: %s", call, r.Said)
			}
		}
		if !strings.Contains(b.running(), plantedSecret) {
			t.Errorf("the secret did not arrive:\n%s", b.running())
		}
	})
}

func TestContractTakesTextAsPeopleSaveIt(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		text := b.banner + b.merge
		want, _ := rehearse(t, b.platform, text)
		if !strings.Contains(strings.ReplaceAll(want, `\n`, "\n"), bannerLines) {
			t.Errorf("the banner did not arrive as written:\n%s", want)
		}
		b.succeed(b.load("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))...)
		b.checkHolds(want)
		if r := b.succeed(b.load(text, "test=True")...); r.Diff != "" {
			t.Errorf("a second run should find nothing: %s", r.Said)
		}
	})
}

func TestContractAnswersQuestions(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		grains := b.succeed("grains.item", "os", "vendor", "host").Said
		for _, want := range []string{`"os": "` + b.os + `"`, `"vendor": "` + b.vendor + `"`} {
			if !strings.Contains(grains, want) {
				t.Errorf("no %s in %s", want, grains)
			}
		}
		if r := b.succeed("net.cli", "show version"); !regexp.MustCompile(`(?i)` + b.vendor + `|junos`).MatchString(r.Said) {
			t.Error(r.Said)
		}
		b.Write("salt/cli.sls", fmt.Sprintf("{%% set out = salt['net.cli'](%q) %%}\n"+
			"told: {test.fail_without_changes: [{name: {{ out.comment | json }}}]}\n", b.write))
		b.refuse("a dry run cannot change the device", "state.apply", "cli", "test=True")
		if b.driver != "eos" {
			b.refuse("pyeapi is for EOS", "pyeapi.run_commands", "show version")
			b.refuse("does not speak gNMI", "gnmi.capabilities")
			b.refuse("driver cannot manage NTP", "ntp.set_servers", "192.0.2.1")
		}
		b.checkHolds(b.old)
	})
}

func TestContractTakesOverlappingJobsInTurn(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		var (
			jobs sync.WaitGroup
			all  string
		)
		for number := 101; number <= 106; number++ {
			text, dryRun := fmt.Sprintf(b.vlan, number), number%3 == 0
			if !dryRun {
				all += text + "\n"
			}
			jobs.Go(func() {
				if output, err := b.Command("net.load_config", "text="+text, fmt.Sprint("test=", dryRun)).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, output)
				}
			})
		}
		jobs.Wait()
		want, _ := rehearse(t, b.platform, all)
		sorted := func(config string) []string { return slices.Sorted(strings.Lines(config)) }
		if b.checkHolds(b.running()); !slices.Equal(sorted(b.running()), sorted(want)) {
			t.Errorf("the jobs left:\n%s", b.running())
		}
	})
}
