package match

import (
	"testing"

	"goproxy/internal/modules/moduletest"
)

func TestTargetThatCannotBeJudged(t *testing.T) {
	d := moduletest.NewSite(t, nil, Module())
	d.Want(d.Run("match.compound", "sw1 or"), "False",
		`match.compound: malformed target "sw1 or": it ends where a target should follow; it matches nothing`)
	d.WantError(d.Run("match.compound", "sw1 or R@%leaves"), `the matcher "range" needs a store`)
}
