package textedit

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/pmezard/go-difflib/difflib"
)

// maxExactLines is the longest text whose diff pairs lines exactly as Salt's
// does. That takes quadratic time, so longer ones get an ordinary diff.
const maxExactLines = 3000

// DiffTexts is [Diff] for texts of any length. It returns "" if they are equal.
func DiffTexts(before, after string) string {
	if before == after {
		return ""
	}
	from, to := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	if max(len(from), len(to)) > maxExactLines {
		return udiff.Unified("", "", before, after)
	}
	return Diff(from, to)
}

// Diff returns a unified diff without file names, which pairs lines exactly as
// Python's difflib does. That can take quadratic time. Lines keep their ends.
func Diff(before, after []string) string {
	hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: before, B: after, Context: 3}) // it writes to memory
	return "--- \n+++ \n" + hunks
}
