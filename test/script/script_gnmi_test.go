package script

import (
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/lab"
)

func (sw *scriptSwitch) serveGNMI(ts *testscript.TestScript) {
	tlsConfig, pem, err := lab.SelfSigned()
	ts.Check(err)
	server, err := lab.ServeGNMI(sw.Switch, tlsConfig)
	ts.Check(err)
	ts.Defer(func() { server.Close() })
	ts.Check(os.WriteFile(ts.MkAbs("gnmi.pem"), pem, 0o600))
	ts.Check(os.WriteFile(ts.MkAbs("pillar/gnmi.json"), []byte(strconv.Itoa(server.Port())), 0o600))
}
