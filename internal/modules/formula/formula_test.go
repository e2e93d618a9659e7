package formula_test

import (
	"testing"

	"goproxy/internal/modules/formula"
	"goproxy/internal/modules/moduletest"
	"goproxy/proxy"
)

func TestResultsMatchSalt(t *testing.T) {
	moduletest.Replay(t, formula.Module(), "testdata/salt.jsonl")
}

func TestFieldsTakeAStyle(t *testing.T) {
	site := moduletest.NewSite(t, nil, formula.Module())
	for style, want := range map[string]any{
		"indent=3": "a 1\n   b 2", "separator=/": "a 1/b 2", "quotes=True": "a \"1\"\nb \"2\"", "indent=1001": nil,
	} {
		got := site.Call(t.Context(), proxy.Real, "napalm_formula.render_fields", "{a: 1, b: 2}", "a", "b", style)
		if got.Value != want {
			t.Errorf("%s: got %q, %v; want %q", style, got.Value, got.Err, want)
		}
	}
}
