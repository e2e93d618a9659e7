package netconfig

import (
	"testing"

	"goproxy/drivers"
)

// fixedDiff is an estimator whose diff is given.
type fixedDiff struct {
	drivers.Estimator
	diff string
}

func (f fixedDiff) Diff(_, _ string) string { return f.diff }

func TestHalfAnEditIsToldFromOthersLines(t *testing.T) {
	h := &Handle{jobState: &jobState{options: Options{Key: "seed"}}}
	l := load{texts: [][]drivers.Command{{
		{Text: "interface E1"}, {Text: "description  first", Depth: 1}, {Text: "description new", Depth: 1},
		{Text: "no ip access-list A"}, {Text: "ip access-list A"}, {Text: "permit 1", Depth: 1},
		{Text: "hostname same"},
	}}}
	expected := h.expectedLines(l, plan{estimator: fixedDiff{diff: "interface E1\n- description old\n+ description new\nip access-list A\n- permit 2\n"}})
	for diff, wantOthers := range map[string]int{
		"": 0,
		"interface E1\n- description old\n+ description first\n": 0,
		"-ip access-list A\n- permit 1\n- permit 2\n":            0,
		"interface E2\n+ description new\n":                      1,
		"interface E1\n+ description new\n+ shutdown\n":          1,
		"-hostname same\n":         1,
		"a diff of another form\n": 1,
	} {
		if _, others := h.sortLines(diff, expected); others != wantOthers {
			t.Errorf("%d lines by others, want %d, in:\n%s", others, wantOthers, diff)
		}
	}
	h.options.Key = "another"
	if ours, _ := h.sortLines("interface E1\n+ description new\n", expected); ours != 0 {
		t.Error("the hashes do not depend on the key")
	}
}
