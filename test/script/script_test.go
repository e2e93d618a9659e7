package script

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
)

// TestScripts runs each story in testdata/script through the real binary.
//
// Besides testscript's own commands, they have:
//
//	exits CODE PROGRAM ARG...      run a program, which must exit with CODE
//	tree NAME                      copy testdata/NAME into the folder
//	commit DIR [NAME...]           commit a folder to its git repository, without the files of those names
//	match VARIABLE REGEXP          set a variable to what the first group finds in stdout
//	lab PLATFORMS N [hosts]        start a lab, and write its example tree into lab/
//	fleet start N                  start sw1 to swN, and write ports.json with their ports
//	fleet stop ID...               take some of them off the network
//	fleet exec ID COMMAND...       type at one's console
//	switch start [FLAG...]         start sw1, set $PORT, and write the files that log in to it unless the story has its own
//	switch ssh                     have it serve SSH too
//	switch gnmi                    have it serve gNMI too, and write gnmi.pem, and its port to pillar/gnmi.json
//	switch stop                    take it off the network
//	switch running|startup         print a config
//	switch exec COMMAND...         type at its console
//	switch reject [REGEXP]         have it refuse the commands that match, or none
//	switch count                   print what it has counted since it was last asked
func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	testkit.Must(t, err)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testdata, "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Values[fleetKey{}] = map[string]fleetSwitch{}
			env.Values[scriptSwitch{}] = &scriptSwitch{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "match": capture, "switch": switchCommand, "fleet": fleetCommand, "lab": labCommand,
			"commit": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := testkit.Commit(ts.MkAbs(args[0]), args[1:]...)
				ts.Check(err)
			},
			"tree": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join(testdata, args[0]))))
			},
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

func labCommand(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	switches, err := lab.Start(context.Background(), lab.Options{Dir: ts.MkAbs("lab"), Platform: args[0], Count: count, Hosts: len(args) > 2 && args[2] == "hosts"})
	ts.Check(err)
	ts.Defer(func() { switches.Close() })
}

// scriptSwitch is a story's switch.
type scriptSwitch struct {
	*eos.Switch
	server                         *lab.Server
	requests, connections, commits int
}

func switchCommand(ts *testscript.TestScript, _ bool, args []string) {
	sw := ts.Value(scriptSwitch{}).(*scriptSwitch)
	switch args[0] {
	case "start":
		sw.start(ts, args[1:])
	case "ssh":
		sw.serveSSH(ts)
	case "gnmi":
		sw.serveGNMI(ts)
	case "stop":
		ts.Check(sw.server.Close())
	case "running":
		fmt.Fprint(ts.Stdout(), sw.Running())
	case "startup":
		fmt.Fprint(ts.Stdout(), sw.Startup())
	case "exec":
		output, err := sw.Exec(args[1:]...)
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), output)
	case "reject":
		pattern := regexp.MustCompile(strings.Join(args[1:], ""))
		sw.Reject(func(command string) bool { return len(args) > 1 && pattern.MatchString(command) })
	case "count":
		was := *sw
		sw.requests, sw.connections, sw.commits = sw.Requests(), sw.server.Connections(), sw.Commits()
		fmt.Fprintf(ts.Stdout(), "commits=%d pending=%d requests=%d connections=%d\n",
			sw.commits-was.commits, len(sw.Pending()), sw.requests-was.requests, sw.connections-was.connections)
	default:
		ts.Fatalf("unknown: switch %s", args[0])
	}
}

func (sw *scriptSwitch) start(ts *testscript.TestScript, args []string) {
	options := eos.Options{Name: "sw1"}
	flags := flag.NewFlagSet("switch start", flag.ContinueOnError)
	config := flags.String("config", "", "the file of its factory config")
	https := flags.Bool("https", false, "serve HTTPS, and write ca.pem")
	flags.StringVar(&options.EnablePassword, "enable", "", "its enable password")
	ts.Check(flags.Parse(args))
	if *config != "" {
		options.Config = ts.ReadFile(*config)
	}
	write := func(name, text string) {
		if _, err := os.Stat(ts.MkAbs(name)); err != nil {
			ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
			ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o600))
		}
	}
	var (
		tlsConfig *tls.Config
		err       error
	)
	if *https {
		var pem []byte
		tlsConfig, pem, err = lab.SelfSigned()
		ts.Check(err)
		write("ca.pem", string(pem))
	}
	sw.Switch, err = eos.New(options)
	ts.Check(err)
	sw.server, err = lab.Serve(sw.Switch, tlsConfig)
	ts.Check(err)
	ts.Defer(func() { sw.server.Close() })

	port := strconv.Itoa(sw.server.Port())
	ts.Setenv("PORT", port)
	write("goproxy.yml", "lock_dir: locks\n")
	write("pillar/ports.json", `{"sw1": `+port+`}`)
	write("pillar/top.sls", "base: {sw1: [proxy]}\n")
	write("pillar/proxy.sls", `{% import_json 'ports.json' as ports %}
proxy:
  proxytype: napalm
  driver: eos
  host: 127.0.0.1
  username: admin
  password: admin
  optional_args:
    transport: http
    port: {{ ports.sw1 }}
`)
}
