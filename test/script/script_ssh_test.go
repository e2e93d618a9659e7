package script

import (
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/lab"
)

// serveSSH has a story's switch serve SSH too. It sets $FINGERPRINT, and writes pillar/ssh.json with the port.
func (sw *scriptSwitch) serveSSH(ts *testscript.TestScript) {
	server, err := lab.ServeSSH(sw.Switch)
	ts.Check(err)
	ts.Defer(func() { server.Close() })
	ts.Setenv("FINGERPRINT", server.Fingerprint())
	ts.Check(os.WriteFile(ts.MkAbs("pillar/ssh.json"), fmt.Appendf(nil, `{"port": %d}`, server.Port()), 0o600))
}
