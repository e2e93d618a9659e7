package platform

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/backup"
	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
)

// wantCauses requires the causes of all versions, and returns the newest.
func (b *bench) wantCauses(want string) (backup.Version, backup.Config) {
	b.T.Helper()
	log := backup.Open(statedir.Dir(filepath.Join(b.Dir, "state")), "sw1")
	history, err := log.Read()
	testkit.Must(b.T, err)
	var got []string
	for _, v := range history.Versions {
		got = append(got, string(v.Cause))
	}
	if !slices.Equal(got, strings.Fields(want)) {
		b.T.Fatalf("got %+v, want %s", history.Versions, want)
	}
	version, config, _ := log.Latest() // there may be none
	return version, config
}

// addVLANByHand returns the name under which the switch has recorded that.
func (b *bench) addVLANByHand(number int) (user string) {
	lines, user := []string{"configure terminal", fmt.Sprintf(b.vlan, number), "end"}, "console"
	switch b.driver {
	case "eos":
		user = "operator"
	case "junos":
		lines, user = []string{"configure", lines[1], "commit", "exit"}, "root"
	}
	_, err := b.sw.Exec(lines...)
	testkit.Must(b.T, err)
	return user
}

func TestPlatformStoresEachChangeWithItsOrigin(t *testing.T) {
	if *loginPath != "" {
		t.Skip("it needs a switch's console")
	}
	onEach(t, func(t *testing.T, b *bench) {
		b.succeed(b.load(b.merge, "test=True")...)
		b.succeed("backup.save", "--test")
		b.wantCauses("")

		b.succeed(b.load(b.merge + b.secret + b.banner)...)
		v, config := b.wantCauses("first job")
		if v.JID != b.lastJob() || !strings.Contains(config.Text, plantedSecret) || strings.Contains(config.Masked, plantedSecret) ||
			volatile.ReplaceAllString(config.Text, "") != b.running() {
			t.Errorf("%+v:\n%s", v, config.Masked)
		}
		b.ahead.Add(5e9) // the stamps change
		b.says(`"added": false`, "backup.save")

		user := b.addVLANByHand(77)
		b.says(`(?s)"added": true.*"user": "`+user+`"`, "backup.save", "poll=True")
		status, _ := backup.Open(statedir.Dir(filepath.Join(b.Dir, "state")), "sw1").Status()
		if status.Unsaved == b.savesAtOnce {
			t.Errorf("%+v", status)
		}
		b.addVLANByHand(78)
		b.succeed(b.load(fmt.Sprintf(b.vlan, 79))...)
		b.succeed("net.rollback")
		const soFar = "first job outside outside job job"
		b.wantCauses(soFar)

		if b.timesMerges {
			timed := b.load(fmt.Sprintf(b.vlan, 80), "revert_in=1")
			b.succeed("net.cancel_commit", b.succeed(timed...).CommitID)
			b.succeed(timed...)
			job := b.lastJob()
			b.outlastTimer()
			b.succeed("backup.save")
			if v, _ := b.wantCauses(soFar + " job job job job"); v.JID != job || v.Comment != "undone by the commit timer" {
				t.Errorf("%+v", v)
			}
		}
	})
}
