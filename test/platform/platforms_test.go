package platform

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/lab/ios"
	"goproxy/internal/lab/junos"
	"goproxy/internal/lab/nxos"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// platform is one driver, with its simulator and a few texts in its language.
// The suite in platform_*_test.go runs for each.
type platform struct {
	driver, os, vendor string
	start              func(config string, now func() time.Time) (simulator, error)
	// config is what a switch starts with. Empty means its factory's.
	config   string
	overHTTP bool
	// live is set if lines take effect one by one, and a dry run is an estimate.
	live bool
	// timesMerges is unset if only a replace can be put under a timer.
	timesMerges bool
	// savesAtOnce is set if even a commit under a timer is in the startup config.
	savesAtOnce bool
	language
}

type language struct {
	// merge adds the words "ten" and "café". The second line of bad is refused.
	merge, bad string
	// vlan is the format of a text that adds a VLAN by its number.
	vlan string
	// banner has the lines of bannerLines, and secret has the community plantedSecret.
	banner, secret, lockout string
	// write is an exec command that is not known to only read.
	write string
}

const (
	bannerLines   = "Who goes there?\n  end\nsw1#\nDéfense d'entrer"
	plantedSecret = "s3cretcommunity"
)

func platforms(t *testing.T) []platform {
	ciscoLike := func(port, banner string) language {
		return language{
			merge: "vlan 10\n name ten\ninterface " + port + "\n description café\n", bad: "vlan 10\n frobnicate 7\nvlan 20\n",
			vlan: "vlan %d", banner: banner, secret: "snmp-server community " + plantedSecret + " ro\n",
			lockout: "no username admin\n", write: "copy running-config startup-config",
		}
	}
	nexus := platform{
		driver: "nxos", os: "nxos", vendor: "Cisco", overHTTP: true, live: true,
		language: ciscoLike("Ethernet1/1", "banner motd ^\n"+bannerLines+"\n^\n"),
		start: func(config string, now func() time.Time) (simulator, error) {
			return nxos.New(nxos.Options{Name: "sw1", Config: config, Now: now})
		},
	}
	nexus.secret = "snmp-server community " + plantedSecret + " group network-operator\n"
	nexusSSH := nexus
	nexusSSH.driver, nexusSSH.os, nexusSSH.overHTTP = "nxos_ssh", "nxos_ssh", false
	all := []platform{{
		driver: "eos", os: "eos", vendor: "Arista", config: rig.Factory, overHTTP: true, timesMerges: true,
		language: ciscoLike("Ethernet1", "banner motd\n"+bannerLines+"\nEOF\n"),
		start: func(config string, now func() time.Time) (simulator, error) {
			sw, err := eos.New(eos.Options{Name: "sw1", Config: config, Now: now})
			return arista{sw}, err
		},
	}, nexus, nexusSSH, {
		driver: "ios", os: "ios", vendor: "Cisco", live: true, timesMerges: true,
		language: ciscoLike("GigabitEthernet1/0/1", "banner motd ^C\n"+bannerLines+"\n^C\n"),
		start: func(config string, now func() time.Time) (simulator, error) {
			return ios.New(ios.Options{Name: "sw1", Config: config, Now: now})
		},
	}, {
		driver: "junos", os: "junos", vendor: "Juniper", timesMerges: true, savesAtOnce: true,
		language: language{
			merge:   "set vlans ten vlan-id 10\nset interfaces ge-0/0/1 description \"café\"\n",
			bad:     "set vlans ten vlan-id 10\nset frobnicate 7\nset vlans twenty vlan-id 20\n",
			vlan:    "set vlans v%[1]d vlan-id %[1]d",
			banner:  "set system login message \"" + strings.ReplaceAll(bannerLines, "\n", `\n`) + "\"\n",
			secret:  "set snmp community " + plantedSecret + " authorization read-only\n",
			lockout: "delete system login user admin\n", write: "clear arp",
		},
		start: func(config string, now func() time.Time) (simulator, error) {
			return junos.New(junos.Options{Name: "sw1", Config: config, Now: now})
		},
	}}
	for i, p := range all {
		if p.live { // their factories salt each password anew, so that no two configs would be equal
			sw, err := p.start("", time.Now)
			testkit.Must(t, err)
			all[i].config = volatile.ReplaceAllString(sw.Running(), "")
		}
	}
	return all
}

// simulator is what every platform's simulated switch offers.
type simulator interface {
	Running() string
	Startup() string
	Files() []string
	Exec(lines ...string) (string, error)
	Inject(func(fault.Request) fault.Fault)
	Requests() int
	ServeSSH(net.Conn, ssh.Signer)
}

// arista counts a pending session as a file that was left behind.
type arista struct{ *eos.Switch }

func (a arista) Files() []string { return a.Pending() }

// bench is a fresh switch of some platform, and a configuration that manages it.
type bench struct {
	platform
	rig.Site
	sw           simulator
	optionalArgs string
	old          string
	ahead        atomic.Int64 // how far the switch's clock is ahead of ours
}

func newBench(t *testing.T, p platform) *bench {
	if *loginPath != "" {
		return benchOfDevice(t, p)
	}
	b := &bench{platform: p, Site: rig.NewSite(t, 0, 0)}
	var err error
	b.sw, err = p.start(p.config, func() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())) })
	testkit.Must(t, err)
	shell, err := lab.ServeSSH(b.sw)
	testkit.Must(t, err)
	t.Cleanup(func() { shell.Close() })
	b.optionalArgs = fmt.Sprintf("port: %d, fingerprint: '%s'", shell.Port(), shell.Fingerprint())
	if p.overHTTP {
		server, err := lab.Serve(b.sw.(http.Handler), nil)
		testkit.Must(t, err)
		t.Cleanup(func() { server.Close() })
		if b.optionalArgs = fmt.Sprintf("transport: http, port: %d", server.Port()); p.driver == "nxos" {
			b.optionalArgs += fmt.Sprintf(", ssh_port: %d, ssh_fingerprint: '%s'", shell.Port(), shell.Fingerprint()) // for the file of a replace
		}
	}
	b.loginWith("admin", rig.LongTimeout)
	b.old = b.running()
	return b
}

func (b *bench) loginWith(password string, timeout int) {
	if named, ok := b.sw.(*namedDevice); ok {
		named.writeLogin(b.Site, password)
		return
	}
	b.Write("pillar/proxy.sls", fmt.Sprintf(
		"proxy: {driver: %s, host: 127.0.0.1, username: admin, password: %s, timeout: %d, optional_args: {%s}}\n",
		b.driver, password, timeout, b.optionalArgs))
}

// load returns the call that loads a text from a file.
func (b *bench) load(text string, args ...string) []string {
	b.Write("salt/change.cfg", text)
	return append([]string{"net.load_config", "filename=salt://change.cfg"}, args...)
}

func (b *bench) succeed(words ...string) rig.Reply {
	b.T.Helper()
	r := b.Call(words...)
	if r.Code != 0 {
		b.T.Fatalf("%q: %s", words, r.Said)
	}
	return r
}

// says makes a call that must succeed, and say something that matches a pattern.
func (b *bench) says(pattern string, words ...string) {
	b.T.Helper()
	if r := b.succeed(words...); !regexp.MustCompile(pattern).MatchString(r.Said) {
		b.T.Errorf("%q should say %q: %s", words, pattern, r.Said)
	}
}

// refuse makes a call that must fail, and say something that matches a pattern.
func (b *bench) refuse(pattern string, words ...string) {
	b.T.Helper()
	if r := b.Call(words...); r.Code != 1 || !regexp.MustCompile(pattern).MatchString(r.Said) {
		b.T.Errorf("%q should fail with %q: exit %d: %s", words, pattern, r.Code, r.Said)
	}
}

// volatile matches the lines of a config that change by themselves.
var volatile = regexp.MustCompile(`(?m)^(!|##|Building configuration|Current configuration|Using \d+|$).*\n`)

func (b *bench) running() string { return volatile.ReplaceAllString(b.sw.Running(), "") }
func (b *bench) startup() string { return volatile.ReplaceAllString(b.sw.Startup(), "") }

// checkHolds requires a config to be running and saved.
func (b *bench) checkHolds(want string) {
	b.T.Helper()
	for name, got := range map[string]string{"running": b.running(), "startup": b.startup()} {
		if diff := cmp.Diff(want, got); diff != "" {
			b.T.Errorf("the %s config (-want +got):\n%s", name, diff)
		}
	}
}

// rehearse returns the config that a text leaves when nothing goes wrong, as
// it is compared, and as the switch prints it.
func rehearse(t *testing.T, p platform, text string) (config, printed string) {
	b := newBench(t, p)
	if named, ok := b.sw.(*namedDevice); ok { // it is the caller's switch too
		defer named.restore()
	}
	b.succeed(b.load(text, "allow_lockout=True")...)
	return b.running(), b.sw.Running()
}

// onEach runs a test on a fresh switch of every platform.
func onEach(t *testing.T, test func(*testing.T, *bench)) {
	t.Parallel()
	for _, p := range platforms(t) {
		if *loginPath == "" || readLogin(t).Get("driver") == p.driver {
			t.Run(p.driver, func(t *testing.T) { test(t, newBench(t, p)) })
		}
	}
}
