package script

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/testkit"
)

func TestTheManualsReviewScript(t *testing.T) {
	script := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(testkit.ReadFile(t, "../../docs/review-in-ci.md"))[1]
	testscript.Run(t, testscript.Params{
		Files: []string{"../../testdata/review-in-ci.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			for range 2 {
				if _, err := testkit.Commit(env.WorkDir, ".configs", "new.jinja"); err != nil {
					return err
				}
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "review.sh"), []byte(script), 0o600)
		},
	})
}
