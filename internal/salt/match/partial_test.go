package match

import (
	"testing"

	"goproxy/value"
)

func TestPublishedTargets(t *testing.T) {
	gaps := Gaps{Grain: func(name string) bool { return name == "model" }, Pillar: true}
	for _, c := range []struct {
		target Target
		want   string
	}{
		{Target{Kind: Glob, Expression: "leaf*"}, "yes"},
		{Target{Kind: Glob, Expression: "leaf"}, "no"},
		{Target{Kind: List, Expression: "leaf2,leaf1"}, "yes"},
		{Target{Kind: List, Expression: value.NewList(7, "leaf1")}, "yes"},
		{Target{Kind: List, Expression: value.NewList("leaf10", "leaf*")}, "no"},
		{Target{Kind: List, Expression: value.NewList()}, "no"},
		{Target{Kind: Grain, Expression: "site|name|ams1", Delimiter: "|"}, "yes"},
		{Target{Kind: Grain, Expression: "model:7050*"}, "unsure"},
		{Target{Kind: PillarExact, Expression: "vlans:10:users"}, "unsure"},
		{Target{Kind: Nodegroup, Expression: "both"}, "yes"},
		{Target{Kind: Compound, Expression: value.NewList("leaf1", "and", "G@os:eos")}, "yes"},
		{Target{Kind: Compound, Expression: "not G@model:7050*"}, "unsure"},
		{Target{Kind: Compound, Expression: "leaf1 and not I@frozen:true"}, "unsure"},
		{Target{Kind: Compound, Expression: "leaf1 or I@frozen:true"}, "yes"},
		{Target{Kind: Compound, Expression: "leaf2 and G@model:7050*"}, "no"},
		{Target{Kind: Glob, Expression: value.NewList("*")}, "error"},
		{Target{Kind: Glob}, "error"},
		{Target{Kind: "range", Expression: "*"}, "error"},
	} {
		got := "no"
		switch matched, sure, err := subject().Try(gaps, c.target); {
		case err != nil:
			got = "error"
		case !sure:
			got = "unsure"
		case matched:
			got = "yes"
		}
		if got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.target.Kind, value.Repr(c.target.Expression), got, c.want)
		}
	}
}
