package tree

import (
	"testing"

	"goproxy/internal/salt/salttest"
)

func TestCommits(t *testing.T) {
	const onMain = "ref: refs/heads/main\n"
	for name, test := range map[string]struct {
		files salttest.Files
		want  string
	}{
		"plain":     {salttest.Files{".git/HEAD": onMain, ".git/refs/heads/main": "aaa\n", ".git/packed-refs": "bbb refs/heads/main\n"}, "aaa"},
		"packed":    {salttest.Files{".git/HEAD": onMain, ".git/packed-refs": "# pack-refs\nccc refs/heads/main2\nbbb refs/heads/main\n"}, "bbb"},
		"detached":  {salttest.Files{".git/HEAD": "ccc\n"}, "ccc"},
		"no commit": {salttest.Files{".git/HEAD": onMain}, ""},
		"linked": {salttest.Files{
			".git": "gitdir: repo/worktrees/w\n", "repo/worktrees/w/HEAD": onMain, "repo/worktrees/w/commondir": "../..\n", "repo/refs/heads/main": "ddd\n",
		}, "ddd"},
		"two repositories": {salttest.Files{"salt/.git/HEAD": "aaa", "pillar/.git/HEAD": "bbb"}, "aaa,bbb"},
	} {
		t.Run(name, func(t *testing.T) {
			salttest.Chdir(t, test.files)
			if got := loadRevision(t, layoutOf(".", 0), nil).Commits; got != test.want {
				t.Errorf("the commits are %q, want %q", got, test.want)
			}
		})
	}
}
