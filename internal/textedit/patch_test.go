package textedit_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"

	"goproxy/internal/textedit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may name another
	m.Run()
}

// lines makes a line of each word.
func lines(words string) string { return strings.Join(strings.Fields(words), "\n") + "\n" }

func apply(diff, text string) (string, error) {
	patch, err := textedit.ParsePatch(diff)
	if err != nil {
		return "", err
	}
	return patch.Apply(text)
}

const (
	oneHunk  = "@@ -3,3 +3,3 @@\n a\n-b\n+B\n c\n"
	twoHunks = oneHunk + "@@ -7,2 +7,3 @@\n x\n+Y\n z\n"
)

func TestPatchApplies(t *testing.T) {
	for name, c := range map[string]struct{ diff, text, want string }{
		"in place":               {"--- a\n+++ b\n" + oneHunk, "1 2 a b c", "1 2 a B c"},
		"earlier":                {oneHunk, "a b c", "a B c"},
		"later":                  {oneHunk, "1 2 3 4 5 a b c", "1 2 3 4 5 a B c"},
		"the nearer place":       {oneHunk, "a b c 4 5 6 a b c", "a B c 4 5 6 a b c"},
		"the later of two":       {oneHunk, "a b c 4 a b c", "a b c 4 a B c"},
		"the offset carries on":  {twoHunks, "1 2 3 4 a b c x z x z", "1 2 3 4 a B c x z x Y z"},
		"whole lines only":       {oneHunk, "1 2 aa b c a b c", "1 2 aa b c a B c"},
		"applied":                {twoHunks, "1 a B c x Y z", "1 a B c x Y z"},
		"applied, and fits anew": {oneHunk, "1 2 a B c a b c", "1 2 a B c a b c"},
		"like applied elsewhere": {oneHunk, "1 2 a b c a B c", "1 2 a B c a B c"},
		"an addition at the end": {"@@ -1 +1,2 @@\n a\n+b\n", "a", "a b"},
		"not added twice":        {"@@ -1 +1,2 @@\n a\n+b\n", "a b", "a b"},
		"a removal at the end":   {"@@ -1,2 +1 @@\n a\n-b\n", "a b", "a"},
		"Salt's empty names":     {"--- \n+++ \n" + oneHunk, "a b c", "a B c"},
		"from git":               {"Subject: x\n---\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n" + oneHunk + "-- \n2.43.0\n", "a b c", "a B c"},
		"no final newline":       {strings.TrimSuffix(oneHunk, "\n"), "a b c", "a B c"},
		"a marked final line":    {oneHunk + "\\ No newline at end of file\n", "a b c", "a B c"},
	} {
		if got, err := apply(c.diff, lines(c.text)); err != nil || got != lines(c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, lines(c.want))
		}
	}
}

func TestPatchIsRefused(t *testing.T) {
	for _, c := range []struct{ diff, text, want string }{
		{twoHunks, "a b c x y z", "hunk 2, for line 7, does not apply: its lines were not found"},
		{oneHunk, "1 2 other b c", "hunk 1, for line 3, does not apply"},
		{twoHunks, "x z a b c", "hunk 2"},
		{twoHunks, "a B c x z", "only a part of the patch"},
		{oneHunk, "a B c 4 5 a b c", "seems to have been applied in another"},
		{"@@ -1,0 +2 @@\n+b\n", "a", "no context"},
		{"3c3\n< b\n---\n> B\n", "a", "not a unified diff"},
		{"note\n--- a\n+++ b\n@@ -1,2 +1,2 @@\n a\nsecret\n", "a", "line 6: a hunk is malformed"},
		{oneHunk + "+d\n", "a b c", "beyond those that its '@@' lines count"},
		{oneHunk + "--- c\n+++ d\n" + oneHunk, "a b c", "one file, not 2"},
		{strings.Repeat(oneHunk, textedit.MaxHunks+1), "a b c", "number of hunks"},
	} {
		if _, err := apply(c.diff, lines(c.text)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.60q on %q: got %v, want %q", c.diff, c.text, err, c.want)
		}
	}
}

func TestPatchAppliesOnceAndReverses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := "top\n", "top\n"
		for i, fate := range rapid.SliceOfN(rapid.IntRange(0, 12), 30, 60).Draw(t, "fates") {
			line := fmt.Sprintln("line", i)
			if fate != 11 {
				before += line
			}
			if fate != 12 {
				after += line
			}
		}
		before += "old\n"
		patch, err := textedit.ParsePatch(udiff.Unified("a", "b", before, after))
		if err != nil {
			t.Fatal(err)
		}
		header := strings.Repeat("!\n", rapid.IntRange(0, 5).Draw(t, "offset"))
		check := func(p textedit.Patch, text, want string) {
			if got, err := p.Apply(header + text); err != nil || got != header+want {
				t.Fatalf("got %q, %v; want %q", got, err, header+want)
			}
		}
		check(patch, before, after)
		check(patch, after, after)
		check(patch.Reversed(), after, before)
	})
}

func FuzzPatch(f *testing.F) {
	f.Add(twoHunks, lines("1 2 a b c 6 x z"))
	f.Add("@@ -1,2 +0,0 @@\n-a\n-b\n", "a\nb")
	f.Fuzz(func(t *testing.T, diff, text string) {
		if got, err := apply(diff, text); err != nil && got != "" || len(got) > len(text)+len(diff)+1 {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
