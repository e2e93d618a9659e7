package metrics

import "testing"

func TestALabelHoldsOnlyPrintableText(t *testing.T) {
	for name, want := range map[string]string{
		`léaf "1"`: `léaf "1"`, "a\x1b[2Jb": `a\x1b[2Jb`, "a\xffb": `a\xffb`, "a\u009b\u202e\n": `a\u009b\u202e\n`,
	} {
		if got := label(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
