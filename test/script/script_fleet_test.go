package script

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

// fleetKey finds a story's switches, by id.
type fleetKey struct{}

type fleetSwitch struct {
	*eos.Switch
	server *lab.Server
}

func fleetCommand(ts *testscript.TestScript, _ bool, args []string) {
	switches := ts.Value(fleetKey{}).(map[string]fleetSwitch)
	switch args[0] {
	case "start":
		count, err := strconv.Atoi(args[1])
		ts.Check(err)
		ports := map[string]int{}
		for i := range count {
			id := fmt.Sprint("sw", i+1)
			sw, err := eos.New(eos.Options{Name: id})
			ts.Check(err)
			server, err := lab.Serve(sw, nil)
			ts.Check(err)
			ts.Defer(func() { server.Close() })
			switches[id], ports[id] = fleetSwitch{sw, server}, server.Port()
		}
		text, err := json.Marshal(ports)
		ts.Check(err)
		for _, root := range []string{"pillar", "salt"} {
			ts.Check(os.MkdirAll(ts.MkAbs(root), 0o755))
			ts.Check(os.WriteFile(ts.MkAbs(root+"/ports.json"), text, 0o600))
		}
	case "stop":
		for _, id := range args[1:] {
			ts.Check(switches[id].server.Close())
		}
	case "exec":
		output, err := switches[args[1]].Exec(args[2:]...)
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), output)
	default:
		ts.Fatalf("unknown: fleet %s", args[0])
	}
}
