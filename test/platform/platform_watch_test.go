package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestPlatformIsWatchedForChangesFromOutside(t *testing.T) {
	onEach(t, func(t *testing.T, b *bench) {
		// Another installation's job is as much from outside as a person is.
		watcher := &rig.Fleet{Site: rig.Site{T: t, Dir: t.TempDir()}}
		login, err := os.ReadFile(filepath.Join(b.Dir, "pillar/proxy.sls"))
		testkit.Must(t, err)
		watcher.Write("goproxy.yml", rig.Settings+"devices: [sw1]\nbackup: {interval_seconds: 0.2}\n"+string(login))
		d := watcher.Run()
		watcher.Await(0, `"latest": 1`, "status", "--out", "json")
		b.succeed(b.load(fmt.Sprintf(b.vlan, 77))...)
		d.Await(`outside-change`)
		watcher.Await(0, `\+.*77`, "backup", "diff", "1", "-d", "sw1")
	})
}
