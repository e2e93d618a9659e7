package textedit

import "github.com/pmezard/go-difflib/difflib"

// Diff returns a unified diff without file names, which pairs lines exactly as
// Python's difflib does. That can take quadratic time. Lines keep their ends.
func Diff(before, after []string) string {
	hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: before, B: after, Context: 3}) // it writes to memory
	return "--- \n+++ \n" + hunks
}
