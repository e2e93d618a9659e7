package safety

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// transport is one way to reach a switch. The driver's contract suite, in
// contract_test.go and faults_test.go, runs over each.
type transport struct {
	name string
	// serve puts a switch on the network until the test ends, and returns the
	// optional_args that reach it, as the inside of a YAML map.
	serve func(t *testing.T, sw *eos.Switch) string
	// faults are those that its server can inject.
	faults []fault.Kind
	// isRoutine, if set, spares some requests the sweep of every fault.
	isRoutine func(fault.Request) bool
	// exhaustive has every scenario meet every fault. The flow above the transports is the
	// same, so over the others only a plain merge does, and the rest meet dropped connections.
	exhaustive bool
	// What it cannot do.
	noTimer, noRollback bool
	// config is what a switch needs for it, beyond the factory config of a trial.
	config string
}

func transports() []transport {
	return []transport{
		overEAPI(nil),
		overSSH(),
		overGNMI(),
	}
}

// overEAPI serves a switch behind wrap, if that is not nil.
func overEAPI(wrap func(http.Handler) http.Handler) transport {
	return transport{
		name:       "eapi",
		exhaustive: true,
		faults:     []fault.Kind{fault.Drop, fault.Hang, fault.Garble, fault.HTTPStatus},
		serve: func(t *testing.T, sw *eos.Switch) string {
			var handler http.Handler = sw
			if wrap != nil {
				handler = wrap(sw)
			}
			server, err := lab.Serve(handler, nil)
			testkit.Must(t, err)
			t.Cleanup(func() { server.Close() })
			return fmt.Sprintf("transport: http, port: %d", server.Port())
		},
	}
}

// overSSH counts each command as a request.
func overSSH() transport {
	// One of each kind of step, and every step that changes something.
	notable := regexp.MustCompile(`^(enable|configure|write|rollback|description new|end|show session-config named \S+ diffs|show running-config digest$)`)
	return transport{
		name:      "ssh",
		faults:    []fault.Kind{fault.Drop, fault.Hang, fault.Garble},
		isRoutine: func(request fault.Request) bool { return !notable.MatchString(request.Commands[0]) },
		serve: func(t *testing.T, sw *eos.Switch) string {
			server, err := lab.ServeSSH(sw)
			testkit.Must(t, err)
			t.Cleanup(func() { server.Close() })
			return fmt.Sprintf("transport: ssh, port: %d, fingerprint: '%s'", server.Port(), server.Fingerprint())
		},
	}
}

// overGNMI counts each Get and each Set as a request.
func overGNMI() transport {
	return transport{
		name:    "gnmi",
		faults:  []fault.Kind{fault.Drop, fault.Hang, fault.Garble, fault.HTTPStatus},
		noTimer: true, noRollback: true,
		config: eos.GNMIConfig,
		serve: func(t *testing.T, sw *eos.Switch) string {
			server, err := lab.ServeGNMI(sw, nil)
			testkit.Must(t, err)
			t.Cleanup(func() { server.Close() })
			return fmt.Sprintf("transport: gnmi, plaintext: true, port: %d", server.Port())
		},
	}
}

// overEach runs a test over every transport, side by side.
func overEach(t *testing.T, test func(*testing.T, transport)) {
	t.Parallel()
	tests := rig.NewAtOnce(t, len(transports()))
	defer tests.Wait()
	for _, over := range transports() {
		tests.Run(over.name, func(t *testing.T) { test(t, over) })
	}
}

// faultsFor names the faults that a scenario or a function meets, before and after the switch acts.
func (over transport) faultsFor(name string) map[string]fault.Fault {
	names := map[fault.Kind]string{fault.Drop: "drop", fault.Hang: "hang", fault.Garble: "garble", fault.HTTPStatus: "504"}
	all := map[string]fault.Fault{}
	for _, kind := range over.faults {
		if !over.exhaustive && name != "merge" && kind != fault.Drop {
			continue
		}
		all[names[kind]+"-before"] = fault.Fault{Kind: kind, Status: http.StatusGatewayTimeout}
		all[names[kind]+"-after"] = fault.Fault{Kind: kind, Status: http.StatusGatewayTimeout, After: true}
	}
	return all
}
