package net

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"goproxy/drivers"
)

// documentOf names its parts a, b, c and so on.
func documentOf(texts ...string) (doc document) {
	for i, text := range texts {
		doc = append(doc, verbatim(string(rune('a'+i)), text)...)
	}
	return doc
}

func TestOriginOfEachLine(t *testing.T) {
	for _, c := range []struct {
		parts         []string
		text, origins string
	}{
		{[]string{"1\n2\n", "3\n\n5"}, "1\n2\n3\n\n5", "a:1 a:2 b:1 b:2 b:3"},
		{[]string{"1\r\n2\r\n", "3\r\n"}, "1\n2\n3\n", "a:1 a:2 b:1"},
		{[]string{"1\n2", "2\n3\n"}, "1\n22\n3\n", "a:1 a:2 b:2"},
		{[]string{"1", "\n2", "2", "\n3"}, "1\n22\n3", "a:1 b:2 d:2"},
		{[]string{"", "1\n", "", "2\n"}, "1\n2\n", "b:1 d:1"},
		{[]string{"1\r2\n3\r4", "\n5\n"}, "1\n2\n3\n4\n5\n", "a:1 a:1 a:2 a:2 b:2"},
		{[]string{"\ufeff1\n", "\ufeff2\n"}, "1\n2\n", "a:1 b:1"},
	} {
		doc := documentOf(c.parts...)
		var origins []string
		for range strings.Lines(doc.String()) {
			origins = append(origins, doc.origin(len(origins)+1).String())
		}
		if got := strings.Join(origins, " "); doc.String() != c.text || got != c.origins {
			t.Errorf("%q: got %q from %s, want %q from %s", c.parts, doc, got, c.text, c.origins)
		}
	}
}

func TestLocateNamesOnlyErrorsAboutALine(t *testing.T) {
	doc := documentOf("1\n", "2\n3\n")
	for cause, prefix := range map[error]string{
		&drivers.TextError{Line: 3}: "b:2: ",
		fmt.Errorf("x: %w", &drivers.Rejection{Command: drivers.Command{Line: 1}}): "a:1: ",
		&drivers.Rejection{}:   "",
		errors.New("no route"): "",
	} {
		if got := doc.locate(cause); !errors.Is(got, cause) || got.Error() != prefix+cause.Error() {
			t.Errorf("got %q, want %q in front of %q", got, prefix, cause)
		}
	}
}
