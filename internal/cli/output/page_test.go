package output

import (
	"slices"
	"strings"
	"testing"

	"goproxy/value"
)

func TestAResultMayOutgrowThePage(t *testing.T) {
	item := strings.Repeat("x", 1000)
	items := slices.Repeat([]any{item}, 3*pageSize/len(item))
	var text strings.Builder
	if err := Nested(&text, "sw1", value.NewList(items...), Style{}); err != nil {
		t.Fatal(err)
	}
	if want := "sw1:\n" + strings.Repeat("    - "+item+"\n", len(items)); text.String() != want {
		t.Errorf("got %d bytes, want %d", text.Len(), len(want))
	}
}
