package platform

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/lab/fault"
	"goproxy/test/internal/rig"
)

func TestPlatformFailsWhileItsChangeIsUnsaved(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		if !b.live { // EOS has stories, and Junos has no save
			return
		}
		saves := regexp.MustCompile(`^write|^copy running-config startup`)
		b.sw.Inject(func(request fault.Request) fault.Fault {
			if slices.ContainsFunc(request.Commands, saves.MatchString) {
				return fault.Fault{Kind: fault.Drop}
			}
			return fault.Fault{}
		})
		b.refuse("committed but not saved", b.load(b.merge)...)
		b.refuse("a reload would lose it; saving it failed", b.load(b.merge)...)
		b.sw.Inject(nil)
		b.refuse("the next real run saves it", b.load(b.merge, "test=True")...)
		if b.startup() != b.old {
			t.Error("the change was saved too early")
		}
		b.succeed(b.load(b.merge)...)
		b.checkHolds(b.running())
	})
}

func TestPlatformReportsTheDiffOfARollback(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.merge + b.secret)...)
		got := rig.RunIn(t, nil, "call", "-c", b.Dir, "-d", "sw1", "net.rollback", "--summary")
		if !got.Has(0, `(?s)1 changed.*\n +-[^\n]* ten`) || strings.Contains(got.Stdout, plantedSecret) || strings.Contains(got.Stdout, "Last c") {
			t.Errorf("%+v", got)
		}
	})
}
