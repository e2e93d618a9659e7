// Package moduletest runs a module's functions in tests, as jobs of a device with no login.
package moduletest

import (
	"os"
	"strings"
	"testing"

	"goproxy/internal/source"
	"goproxy/internal/testkit"
	"goproxy/proxy"
	"goproxy/value"
)

// open returns a runtime for which every environment variable is env.
func open(t *testing.T, dir, env string, modules ...proxy.Module) *proxy.Runtime {
	t.Helper()
	snapshot, err := source.Load(t.Context(), dir, func(string) string { return env }, nil)
	testkit.Must(t, err)
	table, err := proxy.NewTable(modules...)
	testkit.Must(t, err)
	rt, err := proxy.NewRuntime(table, nil, snapshot)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, rt.Close()) })
	return rt
}

// Rows reads a file in which each line is a JSON list.
func Rows(t *testing.T, path string) [][]any {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	var rows [][]any
	for line := range strings.Lines(string(text)) {
		parsed, err := value.ParseJSON(line)
		testkit.Must(t, err)
		row, _ := value.Items(parsed)
		rows = append(rows, row)
	}
	return rows
}

// Shown returns the repr of a job's value, or nil if it has none.
func Shown(result proxy.Result) any {
	if !result.HasValue() {
		return nil
	}
	return value.Repr(result.Value)
}

// Replay checks a module against a file whose lines are [function, arguments, what [Shown] should give].
func Replay(t *testing.T, module proxy.Module, path string) {
	t.Helper()
	device := NewSite(t, nil, module).Device
	for _, row := range Rows(t, path) {
		args, _ := value.Items(row[1])
		result := device.Run(t.Context(), proxy.Request{Function: value.Str(row[0]), Args: value.Args{Positional: args}})
		if got := Shown(result); got != row[2] {
			t.Errorf("%s%v = %v, %v; want %v", row[0], args, got, result.Err, row[2])
		}
	}
}
