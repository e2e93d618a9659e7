package junos_test

import (
	"fmt"
	"testing"
	"time"

	"goproxy/drivers/junos"
	"goproxy/netconfig"
)

func TestARefusedCommitIsUndone(t *testing.T) {
	for _, tt := range []struct {
		revertAfter time.Duration
		after       int
	}{{0, 0}, {time.Hour, 0}, {time.Hour, 1}} {
		for _, late := range []bool{false, true} {
			t.Run(fmt.Sprint(tt, late), func(t *testing.T) {
				r := newRig(t, "")
				options := netconfig.Options{StateDir: t.TempDir(), Timeout: time.Minute, QueueTimeout: time.Minute}
				h := netconfig.New(r.device, junos.Driver().Syntax, options).Begin("", func(string) {})
				defer h.End()
				r.sw.FailCommit(tt.after, late)
				result, err := h.Apply(t.Context(), netconfig.Change{Text: "set system host-name other\nset vlans red vlan-id 5", RevertAfter: tt.revertAfter})
				if tt.after > 0 {
					must(t, err)
					err = h.Confirm(t.Context(), result.CommitID)
				}
				wantError(t, err, "failed on fpc1")
				r.expect("sw1")
				must(t, h.CheckFinal(t.Context()))
			})
		}
	}
}
