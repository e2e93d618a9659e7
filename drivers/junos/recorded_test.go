package junos_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/junos"
	"goproxy/internal/testkit"
)

func recorded(t *testing.T, name string) string {
	return testkit.Recording(t, "diffs/junos/"+name)
}

func TestRecordedConfigsGiveTheRecordedDiffs(t *testing.T) {
	r := newRig(t, recorded(t, "initial.conf"))
	r.device = r.connect("vagrant", "admin", time.Minute)
	stage := func(name string, replace bool) (string, error) {
		c := r.candidate(name, recorded(t, name))
		c.Replace = replace
		diff, _, err := r.Stage(t.Context(), c)
		return diff, err
	}
	for name, line := range map[string]int{"merge_typo.conf": 6, "new_typo.conf": 53} {
		_, err := stage(name, name == "new_typo.conf")
		if rejection, ok := errors.AsType[*drivers.Rejection](err); !ok || rejection.Command.Line != line {
			t.Errorf("%s gave %#v, want line %d", name, err, line)
		}
	}

	diff, err := stage("new_good.conf", true)
	must(t, err)
	equal(t, diff, strings.TrimSpace(recorded(t, "new_good.diff")))
	equal(t, junos.Driver().Syntax.OnlyAdds(diff), true)
	must(t, r.Discard(t.Context(), "new_good.conf"))

	// This diff was recorded on the way back.
	_, err = stage("merge_good.conf", false)
	must(t, err)
	_, err = r.Commit(t.Context(), drivers.Commit{Session: "merge_good.conf"})
	must(t, err)
	diff, err = stage("initial.conf", true)
	must(t, err)
	equal(t, diff, strings.TrimSpace(recorded(t, "merge_good.diff")))
	equal(t, junos.Driver().Syntax.OnlyAdds(diff), false)
}
