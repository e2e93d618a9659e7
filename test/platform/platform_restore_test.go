package platform

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
)

func TestPlatformRestoresAVersion(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed("backup.save")
		b.succeed(b.load(b.merge + b.banner + b.secret)...)
		b.says(`"version": 2`, "backup.save")
		full := b.running()

		if r := b.succeed("backup.restore", "1", "test=True"); !strings.Contains(r.Diff, "café") || strings.Contains(r.Said, plantedSecret) {
			t.Error(r.Said)
		}
		b.checkHolds(full)
		b.succeed("backup.restore", "1")
		b.checkHolds(b.old)

		b.succeed(b.load(fmt.Sprintf(b.vlan, 77))...)
		before := b.running()
		if r := b.succeed("backup.restore", "2", "verify=True", "settle=0s"); !strings.Contains(r.Comment, "passed its checks") || strings.Contains(r.Said, plantedSecret) {
			t.Error(r.Said)
		}
		// NX-OS prints the delimiter that a banner was loaded with, and a terminal takes another than a file.
		b.checkHolds(regexp.MustCompile(`(?m)^(banner motd )?@$`).ReplaceAllString(full, "$1^"))
		b.succeed("rollout.undo", `job="`+b.lastJob()+`"`)
		b.checkHolds(before)
	})
}

func TestEOSRestoresOverEachTransport(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"ssh", "gnmi"} {
		t.Run(transport, func(t *testing.T) {
			b := overEOS(t, transport, eos.Options{}, nil)
			first := b.running()
			b.succeed("backup.save")
			b.succeed(b.load(b.merge + b.banner + b.secret)...)
			b.says(`"version": 2`, "backup.save")
			full := b.running()
			for i, want := range []string{first, full} {
				if r := b.succeed("backup.restore", strconv.Itoa(i+1)); strings.Contains(r.Said, plantedSecret) {
					t.Error(r.Said)
				}
				b.checkHolds(want)
			}
		})
	}
}
