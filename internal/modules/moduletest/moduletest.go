// Package moduletest runs a module's functions in tests, as calls of a device with no login.
package moduletest

import (
	"strings"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/proxy"
	"goproxy/value"
)

// Rows reads a file in which each line is a JSON list.
func Rows(t *testing.T, path string) [][]any {
	t.Helper()
	var rows [][]any
	for line := range strings.Lines(testkit.ReadFile(t, path)) {
		parsed, err := value.ParseJSON(line)
		testkit.Must(t, err)
		row, _ := value.Items(parsed)
		rows = append(rows, row)
	}
	return rows
}

// Shown returns the repr of a call's value, or nil if it has none.
func Shown(result proxy.Result) any {
	if !result.HasValue() {
		return nil
	}
	return value.Repr(result.Value)
}

// Replay checks a module against a file whose lines are [function, arguments, what [Shown] should give].
func Replay(t *testing.T, module proxy.Module, path string) {
	t.Helper()
	site := NewSite(t, nil, module)
	for _, row := range Rows(t, path) {
		args, _ := value.Items(row[1])
		result := site.Run(value.Str(row[0]), args...)
		if got := Shown(result); got != row[2] {
			t.Errorf("%s%v = %v, %v; want %v", row[0], args, got, result.Err, row[2])
		}
	}
}
