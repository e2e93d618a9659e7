//go:build scale && linux

package scale

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
)

const leafTree = "../testdata/leaf"

// site is a copy of the leaf tree, and the switches that it manages.
type site struct {
	t       *testing.T
	dir     string
	healthy []leaf
	broken  []string // ids
}

// leaf is a switch that answers.
type leaf struct {
	*eos.Switch
	number int
	server *lab.Server
}

func idOf(number int) string { return fmt.Sprint("sw", number) }

// newSite starts count switches. Unless brokenEvery is 0, each multiple of it is dead or hangs, by turns.
func newSite(t *testing.T, transport string, count, brokenEvery int) *site {
	s := &site{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(s.dir, os.DirFS(leafTree)))
	var secure *tls.Config
	if transport == "https" {
		secure = s.useHTTPS()
	}
	factory, ports := s.read("factory.cfg"), map[string]int{}
	var ids []string
	for n := 1; n <= count; n++ {
		id, isBroken := idOf(n), brokenEvery > 0 && n%brokenEvery == 0
		if ids = append(ids, id); isBroken {
			s.broken = append(s.broken, id)
		}
		if isBroken && len(s.broken)%2 == 0 {
			ports[id] = deadPort(t)
			continue
		}
		sw, err := eos.New(eos.Options{Name: id, Config: factory})
		must(t, err)
		server, err := lab.Serve(sw, secure)
		must(t, err)
		t.Cleanup(func() { server.Close() })
		if ports[id] = server.Port(); isBroken {
			sw.Inject(func(eos.Request) eos.Fault { return eos.Fault{Kind: eos.Hang} })
			continue
		}
		s.healthy = append(s.healthy, leaf{sw, n, server})
	}
	s.writeJSON("pillar/ports.json", ports)
	s.writeJSON("goproxy.yml", map[string]any{"state_dir": "state", "lock_dir": "locks", "devices": ids})
	return s
}

// useHTTPS has the pillar verify a new certificate, which it returns for the switches to serve.
func (s *site) useHTTPS() *tls.Config {
	config, certificate, err := lab.SelfSigned()
	must(s.t, err)
	s.write("ca.pem", string(certificate))
	s.write("pillar/proxy.sls", strings.Replace(s.read("pillar/proxy.sls"), "transport: http", "transport: https\n    ca_file: ca.pem", 1))
	return config
}

// deadPort returns a port that refuses connections, and that nothing else can take.
func deadPort(t *testing.T) int {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() { syscall.Close(socket) })
	must(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	must(t, err)
	return address.(*syscall.SockaddrInet4).Port
}

// checkConverged requires that each healthy switch runs, and has saved, its own config.
func (s *site) checkConverged() {
	s.t.Helper()
	const statesInTree = 10
	for _, sw := range s.healthy {
		running := sw.Running()
		for _, line := range []string{
			"vlan 199",
			fmt.Sprintf("   description rack%d-server48", sw.number),
			fmt.Sprintf("router bgp %d", 4200000000+sw.number),
		} {
			if !strings.Contains(running, "\n"+line+"\n") {
				s.t.Fatalf("%s lacks %q", idOf(sw.number), line)
			}
		}
		if saved := sw.Startup() == running; !saved || sw.Commits() != statesInTree || len(sw.Pending()) > 0 {
			s.t.Fatalf("%s: saved is %t after %d commits, with the sessions %q left", idOf(sw.number), saved, sw.Commits(), sw.Pending())
		}
	}
}

// connections returns how many the healthy switches have accepted so far.
func (s *site) connections() (total int) {
	for _, sw := range s.healthy {
		total += sw.server.Connections()
	}
	return total
}

func (s *site) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	must(s.t, err)
	return string(text)
}

func (s *site) write(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *site) writeJSON(name string, data any) {
	text, err := json.Marshal(data)
	must(s.t, err)
	s.write(name, string(text))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
