package platform

import (
	"strings"
	"testing"

	"goproxy/internal/testkit"
)

func onEachCisco(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	for _, p := range platforms(t) {
		if p.vendor == "Cisco" {
			t.Run(p.driver, func(t *testing.T) { test(t, newBench(t, p)) })
		}
	}
}

func TestCiscoTakesOrdinaryConfigOnce(t *testing.T) {
	onEachCisco(t, func(t *testing.T, b *bench) {
		text := testkit.ReadFile(t, testkit.InCheckout(t, "internal/lab/"+strings.TrimSuffix(b.driver, "_ssh")+"/testdata/ordinary.cfg"))
		typed := newBench(t, b.platform)
		_, err := typed.sw.Exec("configure terminal", text)
		testkit.Must(t, err)

		if r := b.succeed(b.load(text)...); !strings.Contains(r.Diff, "event manager applet") {
			t.Errorf("the first run: %s", r.Said)
		}
		b.checkHolds(typed.running())
		if r := b.succeed(b.load(text)...); r.Diff != "" || !strings.Contains(r.Comment, "Already configured") {
			t.Errorf("the second run: %s", r.Said)
		}
		if r := b.succeed(b.load(text, "test=True")...); r.Diff != "" {
			t.Errorf("a dry run: %s", r.Said)
		}
		b.checkHolds(typed.running())
		b.succeed("net.rollback")
		b.checkHolds(b.old)
	})
}

func TestCiscoRefusalsSayWhatTheSimulatorDoesNotKnow(t *testing.T) {
	onEachCisco(t, func(_ *testing.T, b *bench) {
		b.refuse(`Invalid (input|command).*the simulator does not know this command`, b.load(b.bad)...)
		b.refuse(`the simulator does not know this command`, b.load(strings.TrimSuffix(b.old, "end\n")+b.bad, "replace=True")...)
		if b.driver == "ios" {
			b.refuse(`class map NONE not configured`, b.load("policy-map P\n class NONE\n  set dscp ef\n")...)
		}
		b.checkHolds(b.old)
	})
}
