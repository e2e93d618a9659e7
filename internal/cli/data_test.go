package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"goproxy/value"
)

func printedAs(t *testing.T, f format, data any) string {
	t.Helper()
	var out strings.Builder
	if err := (&app{Process: Process{Stdout: &out}, format: f}).printData(data); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func someData(random *rand.Rand, depth int) any {
	scalars := []any{nil, true, 1, 2.5, "", "é", "a: b", "two\nlines\n\n", strings.Repeat("long ", 40)}
	dict, list := &value.Dict{}, value.NewList()
	for i := range random.IntN(4) * min(depth, 1) {
		dict.Set(fmt.Sprint(scalars[random.IntN(len(scalars))], i), someData(random, depth-1))
		list.Append(someData(random, depth-1))
	}
	return []any{dict, list, scalars[random.IntN(len(scalars))]}[random.IntN(3)]
}

func TestDataPrintedInPartsIsAsIfPrintedWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		data := someData(random, 3)
		asJSON, _ := value.FormatJSON(data, value.JSONStyle{Indent: "    "})
		asYAML, _ := value.FormatYAML(data, value.YAMLStyle{Width: -1})
		for f, want := range map[format]string{formatJSON: asJSON + "\n", formatYAML: asYAML} {
			if got := printedAs(t, f, data); got != want {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
		}
	}
}

func TestAFleetsResultsMayOutgrowOneValue(t *testing.T) {
	const devices = 3
	results := &value.Dict{}
	for n := range devices {
		results.Set(fmt.Sprint("sw", n), strings.Repeat("x", value.MaxText/devices+1))
	}
	var read map[string]json.RawMessage
	if err := json.Unmarshal([]byte(printedAs(t, formatJSON, results)), &read); err != nil || len(read) != devices {
		t.Errorf("read %d results: %v", len(read), err)
	}
}
