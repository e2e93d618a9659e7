package netconfig_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/netconfig"
	"goproxy/value"
)

// overGNMI returns a switch, and the flow that reaches it by gNMI.
func overGNMI(t *testing.T) (*simulated.Switch, *netconfig.Connection) {
	sw, err := simulated.New(simulated.Options{GNMI: true})
	if err != nil {
		t.Fatal(err)
	}
	server, err := lab.ServeGNMI(sw, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	conn, err := eos.Driver().New(drivers.Login{
		Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute,
		Options: value.NewDict("transport", "gnmi", "plaintext", true, "port", server.Port()),
	})
	if err != nil {
		t.Fatal(err)
	}
	return sw, netconfig.New(conn, eos.Driver().Syntax, netconfig.Options{StateDir: t.TempDir(), Timeout: time.Second, QueueTimeout: time.Minute})
}

func TestASetNeedsItsBaseAndAWriter(t *testing.T) {
	sw, device := overGNMI(t)
	handle := device.Begin("", func(string) {})
	defer handle.End()
	base, err := handle.Digest(t.Context())
	if _, execErr := sw.Exec("configure", "vlan 9"); err != nil || execErr != nil {
		t.Fatal(err, execErr)
	}
	if _, err := handle.Apply(t.Context(), netconfig.Change{Text: "vlan 5", Base: base}); !errors.Is(err, netconfig.ErrMoved) {
		t.Errorf("a change on a config that has moved: %v", err)
	}
	edits := []drivers.SetOp{{Operation: drivers.UpdatePath, Path: "/system/config/hostname", Value: "other"}}
	if _, err := handle.ReadOnly().SetGNMI(t.Context(), netconfig.ModelledChange{Edits: edits}); !errors.Is(err, netconfig.ErrReadOnly) {
		t.Errorf("a Set through a read-only handle: %v", err)
	}
	err = handle.ReadOnly().ReadGNMI(func(reader drivers.GNMIReader) error {
		if service, ok := reader.(drivers.GNMI); ok {
			return service.Set(t.Context(), edits)
		}
		return nil
	})
	if err != nil || sw.Commits() != 0 {
		t.Errorf("%d commits, %v", sw.Commits(), err)
	}
}

func TestTheNextJobSavesASetThatArrivedLate(t *testing.T) {
	sw, device := overGNMI(t)
	sets := 0
	sw.Inject(func(request fault.Request) fault.Fault {
		if request.Commands[0] != "Set" {
			return fault.Fault{}
		}
		sets++
		return fault.Fault{Kind: fault.HTTPStatus}
	})
	var notes strings.Builder
	apply := func() (netconfig.Result, error) {
		handle := device.Begin("", func(note string) { notes.WriteString(note) })
		defer handle.End()
		result, err := handle.Apply(t.Context(), netconfig.Change{Text: "vlan 5"})
		if err == nil {
			err = handle.CheckFinal(t.Context())
		}
		return result, err
	}
	if result, err := apply(); err == nil || result.Committed {
		t.Fatalf("%+v, %v", result, err)
	}
	if _, err := sw.Exec("configure", "vlan 5"); err != nil {
		t.Fatal(err)
	}
	if result, err := apply(); !errors.Is(err, netconfig.ErrNotFinal) || result.Diff != "" || sets != 2 { // the second is to save
		t.Errorf("%+v, %v, after %d Sets", result, err, sets)
	}
	sw.Inject(nil)
	if result, err := apply(); err != nil || result.Diff != "" || sw.Startup() != sw.Running() || !strings.Contains(notes.String(), "saved now") {
		t.Errorf("%+v, %v, with the notes %q", result, err, &notes)
	}
}
