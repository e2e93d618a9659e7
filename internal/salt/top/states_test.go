package top

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/value"
)

func TestMasterTopsJoinTheTopFile(t *testing.T) {
	assigned := value.NewDict("dev", value.NewList("lab"), "base", value.NewList("aaa", "ntp"))
	for first, want := range map[bool][]string{false: {"ntp", "dns", "aaa"}, true: {"aaa", "ntp", "dns"}} {
		got := WithAssigned([]Match{{Env: "base", SLS: []string{"ntp", "dns"}}}, assigned, first)
		if diff := cmp.Diff([]Match{{Env: "base", SLS: want}, {Env: "dev", SLS: []string{"lab"}}}, got); diff != "" {
			t.Errorf("first=%v: %s", first, diff)
		}
	}
	if got := WithAssigned(nil, nil, false); got != nil {
		t.Errorf("got %v from nothing", got)
	}
}
