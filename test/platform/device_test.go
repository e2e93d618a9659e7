package platform

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"testing"
	"time"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
	"goproxy/value"
)

var loginPath = flag.String("login", "", "a YAML file with a proxy: map; the contract tests then run on that device, and change it (make contract)")

// namedDevice stands in for a simulator. It sees the device through a goproxy with a state folder of its own.
type namedDevice struct {
	simulator // nil: the contract tests need only the methods below
	site      rig.Site
	original  string
}

func readLogin(t *testing.T) *value.Dict {
	text, err := os.ReadFile(*loginPath)
	testkit.Must(t, err)
	data, err := value.ParseYAML(string(text))
	testkit.Must(t, err)
	top, _ := data.(*value.Dict)
	login, _ := top.Get("proxy").(*value.Dict)
	if login.Get("username") != "admin" || !login.Has("password") || !login.Has("driver") {
		t.Fatalf("%s needs a proxy: map with a driver, the username admin and a password", *loginPath)
	}
	return login
}

func benchOfDevice(t *testing.T, p platform) *bench {
	named := &namedDevice{site: rig.NewSite(t, 0, 0)}
	named.writeLogin(named.site, "admin")
	named.original = named.Running()
	b := &bench{platform: p, Site: rig.NewSite(t, 0, 0), sw: named}
	b.loginWith("admin", 0)
	b.old = b.running()
	t.Cleanup(named.restore)
	return b
}

// writeLogin takes the simulators' password, admin, for the device's own.
func (d *namedDevice) writeLogin(site rig.Site, password string) {
	login := readLogin(site.T)
	if password != "admin" {
		login.Set("password", password)
	}
	text, err := value.FormatJSON(value.NewDict("proxy", login), value.JSONStyle{})
	testkit.Must(site.T, err)
	site.Write("pillar/proxy.sls", "#!yaml\n"+text)
}

// call makes a process of its own, with no context, since a test's has ended by the time of its clean-up.
func (d *namedDevice) call(words ...string) []byte {
	output, err := exec.CommandContext(context.WithoutCancel(d.site.T.Context()), "goproxy", d.site.Args(append(words, "--show-secrets"))...).Output()
	if err != nil {
		d.site.T.Fatalf("%s on the device: %v: %.500s", words[0], err, output)
	}
	return output
}

func (d *namedDevice) config(source string) string {
	var reply map[string]struct{ Out map[string]string }
	testkit.Must(d.site.T, json.Unmarshal(d.call("net.config", "source="+source), &reply))
	return reply["sw1"].Out[source]
}

func (d *namedDevice) Running() string { return d.config("running") }
func (d *namedDevice) Startup() string { return d.config("startup") }
func (d *namedDevice) Files() []string { return nil }

func (d *namedDevice) restore() {
	d.site.Write("salt/original.cfg", d.original)
	d.call("net.load_config", "filename=salt://original.cfg", "replace=True", "allow_lockout=True")
}

// outlastTimer lets a commit timer of one minute run out.
func (b *bench) outlastTimer() {
	const passes = 80 * time.Second
	if _, named := b.sw.(*namedDevice); named {
		time.Sleep(passes)
	}
	b.ahead.Add(int64(passes))
}
