package script

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

func TestTheManualsStarlarkExample(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/custom-functions.md")
	testkit.Must(t, err)
	sw, served := rig.Serve(t, eos.Options{}, nil)
	s := rig.NewSite(t, served.Port(), 60)
	for _, file := range regexp.MustCompile("(?s)`(_\\w+/\\w+\\.star)`:\n\n```starlark\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		s.Write("salt/"+file[1], file[2])
	}
	for _, step := range []struct {
		words, want string
		commits     int
	}{
		{"state.single ntpx.present name=192.0.2.7 test=True", "Would add 192.0.2.7", 0},
		{"state.single ntpx.present name=192.0.2.7", "Added 192.0.2.7", 1},
		{"state.single ntpx.present name=192.0.2.7", "Already there", 1},
		{"ntpx.list", `"192.0.2.7"`, 1},
		{"ntpx.add", "name a server", 1},
	} {
		if said := s.Call(strings.Fields(step.words)...).Said; !strings.Contains(said, step.want) || sw.Commits() != step.commits {
			t.Errorf("%s: after %d commits, got %s; want %q after %d", step.words, sw.Commits(), said, step.want, step.commits)
		}
	}
}
