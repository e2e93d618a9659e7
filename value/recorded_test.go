package value_test

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"goproxy/value"
)

var recordedDir = flag.String("recorded", "testdata", "the folder that testdata/record.py wrote")

func recorded[Row any](t testing.TB, name string) (rows []Row) {
	t.Helper()
	file, err := os.Open(filepath.Join(*recordedDir, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return rows
}

// typed is a value as the recorder writes it.
type typed struct {
	Type, Text string
	Items      []typed
}

func (v typed) build() any {
	var items []any
	for _, item := range v.Items {
		items = append(items, item.build())
	}
	switch v.Type {
	case "dict":
		return value.NewDict(items...)
	case "list":
		return value.NewList(items...)
	case "tuple":
		return value.Tuple(items)
	case "bool":
		return v.Text == "True"
	case "int":
		n, _ := new(big.Int).SetString(v.Text, 10)
		return value.Int(n)
	case "float":
		f, _ := strconv.ParseFloat(v.Text, 64)
		return f
	case "bytes":
		raw, _ := hex.DecodeString(v.Text)
		return value.Bytes(raw)
	case "str":
		return v.Text
	}
	return nil
}

// refused stands for an error where a recorded text is null.
const refused = "(refused)"

func orRefused(text *string) string {
	if text == nil {
		return refused
	}
	return *text
}

func outcome(text string, err error) string {
	if err != nil {
		return refused
	}
	return text
}

type yamlRow struct {
	Text string
	Repr *string
}

func TestYAMLIsReadAsSaltReadsIt(t *testing.T) {
	// Salt makes an empty value of a tag or a '?' that stands alone in brackets.
	refusedOnPurpose := regexp.MustCompile(`[\[{,] *(!|!!str|\?)[,\]}]`)
	// Salt refuses ':?' in brackets, which has one possible meaning.
	acceptedOnPurpose := regexp.MustCompile(`:\?`)
	for _, row := range recorded[yamlRow](t, "yaml.jsonl") {
		v, err := value.ParseYAML(row.Text)
		if err != nil && refusedOnPurpose.MatchString(row.Text) || row.Repr == nil && acceptedOnPurpose.MatchString(row.Text) {
			continue
		}
		if got, want := outcome(value.Repr(v), err), orRefused(row.Repr); got != want {
			t.Errorf("%q\n got %s (%v)\nwant %s", row.Text, got, err, want)
		}
	}
}

func TestValuesPrintAsInSalt(t *testing.T) {
	type row struct {
		Value             typed
		Repr, Block, Flow string
		JSON, Indented    *string
	}
	for _, row := range recorded[row](t, "print.jsonl") {
		v := row.Value.build()
		check := func(form, got, want string) {
			if got != want {
				t.Errorf("%s of %s\n got %q\nwant %q", form, row.Repr, got, want)
			}
		}
		check("repr", value.Repr(v), row.Repr)
		check("JSON", outcome(value.FormatJSON(v, value.JSONStyle{ASCII: true})), orRefused(row.JSON))
		check("indented JSON", outcome(value.FormatJSON(v, value.JSONStyle{Indent: "  ", SortKeys: true})), orRefused(row.Indented))
		check("block YAML", outcome(value.FormatYAML(v, value.YAMLStyle{})), row.Block)
		check("flow YAML", outcome(value.FormatYAML(v, value.YAMLStyle{Flow: value.Flow, ASCII: true})), row.Flow)
	}
}

func TestValuesCompareAsInPython(t *testing.T) {
	type row struct {
		A, B  typed
		Equal bool
		Order *int
	}
	for _, row := range recorded[row](t, "compare.jsonl") {
		a, b := row.A.build(), row.B.build()
		if got := value.Equal(a, b); got != row.Equal {
			t.Errorf("%s == %s is %v", value.Repr(a), value.Repr(b), got)
		}
		if got, err := value.Compare(a, b); (err != nil) != (row.Order == nil) || err == nil && got != *row.Order {
			t.Errorf("%s against %s gives %d, %v", value.Repr(a), value.Repr(b), got, err)
		}
	}
}
