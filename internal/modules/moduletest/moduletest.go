// Package moduletest runs a module's functions in tests, as jobs of a device with no login.
package moduletest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

// Proxy returns a proxy that has only module, and whose configuration folder is dir.
func Proxy(t *testing.T, dir string, module proxy.Module) *proxy.Device {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, config.FileName), []byte("state_dir: state\n"+salttest.NoWait), 0o600))
	return open(t, dir, "", module)
}

// open returns the proxy of sw1, for which every environment variable is env.
func open(t *testing.T, dir, env string, modules ...proxy.Module) *proxy.Device {
	t.Helper()
	snapshot, err := source.Load(t.Context(), dir, func(string) string { return env }, nil)
	check(t, err)
	table, err := proxy.NewTable(modules...)
	check(t, err)
	rt, err := proxy.NewRuntime(table, nil, snapshot)
	check(t, err)
	t.Cleanup(func() { check(t, rt.Close()) })
	return rt.Device("sw1")
}

// Rows reads a file in which each line is a JSON list.
func Rows(t *testing.T, path string) [][]any {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	var rows [][]any
	for line := range strings.Lines(string(text)) {
		parsed, err := value.ParseJSON(line)
		check(t, err)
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
	device := Proxy(t, t.TempDir(), module)
	for _, row := range Rows(t, path) {
		args, _ := value.Items(row[1])
		result := device.Run(t.Context(), proxy.Request{Function: value.Str(row[0]), Args: value.Args{Positional: args}})
		if got := Shown(result); got != row[2] {
			t.Errorf("%s%v = %v, %v; want %v", row[0], args, got, result.Err, row[2])
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
