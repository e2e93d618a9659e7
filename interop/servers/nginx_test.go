//go:build interop

package servers

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/lab/fault"
	"goproxy/internal/testkit"
)

// behindNginx starts sw1 with nginx before its eAPI, as on a real switch. Logged stops nginx, and counts a text in its access log.
func behindNginx(t *testing.T, transport, directives string) (_ *fabric, _ *eos.Switch, logged func(text string) int) {
	t.Helper()
	f, port := startFabric(t, 1, "https"), testkit.FreePort(t)
	config, certificate, err := lab.SelfSigned()
	testkit.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(config.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	f.write("nginx/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	f.logInWith(fmt.Sprintf("transport: %s, port: %d, ca_file: %q", transport, port, f.write("nginx/cert.pem", string(certificate))))
	// Without a master process it stays the user that started it.
	f.write("nginx/nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid pid;
events {}
http {
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  log_format short '$uri status=$status nth=$connection_requests user=$remote_user;';
  access_log access.log short;
  server {
    listen 127.0.0.1:%d ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    %s
    location / { proxy_pass https://127.0.0.1:%d; }
  }
}`, port, directives, f.Ports["sw1"]))
	nginx := f.serve(port, installed(t, "servers", "nginx"), "-e", "stderr", "-p", f.dir+"/nginx", "-c", "nginx.conf")
	return f, f.Switch("sw1"), func(text string) int {
		nginx.Stop()
		return strings.Count(testkit.ReadFile(t, f.dir+"/nginx/access.log"), text)
	}
}

func TestNginxCookieLogin(t *testing.T) {
	t.Parallel()
	f, sw, logged := behindNginx(t, "https_session", "keepalive_requests 2;") // The cookie outlasts its connection.
	f.run(loadOnSw1("vlan 7")...)
	wantVLAN(t, sw, 7, true)
	if sw.Logins() != 1 || sw.Cookies() != 0 {
		t.Errorf("%d logins, of which %d are still open", sw.Logins(), sw.Cookies())
	}
	if passwords, refused, connections := logged("user=admin"), logged("status=401"), logged("nth=1 "); passwords+refused > 0 || connections < 2 {
		t.Errorf("%d requests had the password and %d were refused, on %d connections", passwords, refused, connections)
	}
}

func TestNginxClosesAnIdleConnection(t *testing.T) {
	t.Parallel()
	f, sw, logged := behindNginx(t, "https", "keepalive_timeout 1s;")
	f.write("salt/pause.sls", `
before: {module.run: [net.load_config: [text: vlan 7]]}
pause: {module.run: [test.sleep: [length: 2]]}
after: {module.run: [net.load_config: [text: "vlan 8\n name late"]]}`)
	f.run("apply", "--device", "sw1", "pause")
	wantVLAN(t, sw, 7, true)
	wantVLAN(t, sw, 8, true)
	if connections := logged("nth=1 "); connections < 2 || sw.Commits() != 2 {
		t.Errorf("%d commits on %d connections", sw.Commits(), connections)
	}
}

func TestNginxRefusesALargeLoad(t *testing.T) {
	t.Parallel()
	f, sw, logged := behindNginx(t, "https", "client_max_body_size 4k;")
	var text strings.Builder
	for id := 7; id < 1000; id++ {
		fmt.Fprintf(&text, "vlan %d\n", id)
	}
	f.write("salt/large.cfg", text.String())
	f.fails("the config is more than it takes in one request", "call", "--device", "sw1", "net.load_config", "filename=salt://large.cfg")
	wantVLAN(t, sw, 7, false)
	if refused := logged("status=413"); refused != 1 || sw.Commits() != 0 {
		t.Errorf("%d requests were refused, and %d committed", refused, sw.Commits())
	}
}

// After nginx has given up on a commit, the switch may still run it at any time.
func TestNginxGivesUpOnACommit(t *testing.T) {
	t.Parallel()
	const afterTheJob = -1
	for name, c := range map[string]struct {
		transport string
		runsAt    int // so many requests after the commit's own
		made      bool
	}{
		"only the reply is late":    {"https", 0, true},
		"the same with a cookie":    {"https_session", 0, true},
		"before goproxy asks":       {"https", 1, true},
		"after goproxy has aborted": {"https", afterTheJob, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, sw, logged := behindNginx(t, c.transport, "proxy_read_timeout 2s;")
			var (
				mu      sync.Mutex
				commits []fault.Request
			)
			sw.Inject(func(r fault.Request) fault.Fault {
				mu.Lock()
				defer mu.Unlock()
				if slices.ContainsFunc(r.Commands, func(command string) bool { return strings.Contains(command, " commit") }) {
					commits = append(commits, r)
					return fault.Fault{Kind: fault.Hang, After: c.runsAt == 0}
				}
				if len(commits) > 0 && r.Number == commits[0].Number+c.runsAt {
					if _, err := sw.Exec(commits[0].Commands...); err != nil {
						t.Error(err)
					}
				}
				return fault.Fault{}
			})
			out, err := f.try(loadOnSw1("vlan 7")...)
			mu.Lock()
			defer mu.Unlock()
			if timeouts := logged("status=504"); len(commits) != 1 || timeouts != 1 {
				t.Fatalf("%d commits were sent, and %d requests timed out:\n%s", len(commits), timeouts, out)
			}
			if c.runsAt == afterTheJob {
				_, _ = sw.Exec(commits[0].Commands...) // What counts is the config afterwards.
			}
			wantVLAN(t, sw, 7, c.made)
			if (err == nil) != c.made || !c.made && !strings.Contains(out, "504") {
				t.Errorf("goproxy gave %v:\n%s", err, out)
			}
		})
	}
}
