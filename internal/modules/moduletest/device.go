package moduletest

import (
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
	"goproxy/proxy"
	"goproxy/value"
)

// Device is the proxy of sw1, on a tree of the test's own.
type Device struct {
	t      *testing.T
	device *proxy.Device
}

// New lays out a configuration folder, and returns a device whose table holds modules.
func New(t *testing.T, files salttest.Files, modules ...proxy.Module) Device {
	t.Helper()
	dir := salttest.Chdir(t, files)
	return Device{t: t, device: open(t, dir, dir, modules...).Device("sw1")}
}

// Call runs a function as a job of its own.
func (d Device) Call(function string, args ...any) proxy.Result {
	return d.device.Run(d.t.Context(), proxy.Request{Function: function, Args: value.Args{Positional: args}})
}

// Want checks a job's value, as Python would print it, and its notes.
func (d Device) Want(result proxy.Result, repr string, notes ...string) {
	d.t.Helper()
	got, gotNotes := value.Repr(result.Value), strings.Join(result.Notes, "\n")
	if result.Err != nil || got != repr || gotNotes != strings.Join(notes, "\n") {
		d.t.Errorf("%s: got %s, %v, with notes %q; want %s, with notes %q", result.Function, got, result.Err, result.Notes, repr, notes)
	}
}

// WantError checks that a job failed with a message that holds text.
func (d Device) WantError(result proxy.Result, text string) {
	d.t.Helper()
	if result.Err == nil || !strings.Contains(result.Err.Error(), text) {
		d.t.Errorf("%s: got the error %v, want one with %q", result.Function, result.Err, text)
	}
}
