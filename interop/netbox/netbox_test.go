//go:build interop

package netbox

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/value"
)

var (
	record = flag.Bool("record", false, "write anew what netboxtest serves, and what Salt makes of it")
	port   = flag.Int("port", 0, "use the NetBox that serve.sh already runs on this port")
)

var goproxyBinary func(*testing.T) string

func TestMain(m *testing.M) { harness.Main(m, &goproxyBinary) }

func TestNetBox(t *testing.T) {
	n := startNetBox(t)
	t.Run("Recording", n.testRecording)
	t.Run("Pillar", n.testPillar)
	t.Run("Permissions", n.testPermissions)
	t.Run("Filters", n.testFilters)
	t.Run("Fleet", n.testFleet)
	t.Run("Webhook", n.testWebhook) // last, since it edits
}

// netBox is the real one, behind a reverse proxy that counts requests.
type netBox struct {
	url      string
	direct   string
	requests atomic.Int64
}

func startNetBox(t *testing.T) *netBox {
	ctx, number := harness.Lifetime(t), *port
	exited := func() error { return nil }
	if number == 0 {
		number = testkit.FreePort(t)
		server, err := harness.Start(ctx, t, "./serve.sh", fmt.Sprint(number))
		testkit.Must(t, err)
		exited = server.Exited
	}
	n := &netBox{direct: fmt.Sprint("http://127.0.0.1:", number)}
	isUp := func() error {
		if err := exited(); err != nil {
			return err
		}
		_, _, err := send(ctx, http.MethodGet, n.direct+"/api/", netboxtest.Token, "")
		return err
	}
	if harness.Await(ctx, isUp) != nil { // making 1,000 switches may take longer than one wait
		testkit.Must(t, harness.Await(ctx, isUp))
	}
	target, err := url.Parse(n.direct)
	testkit.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.requests.Add(1)
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	n.url = front.URL
	return n
}

// token returns the v2 token of one of seed.py's users.
func token(name string) string {
	padded := name + strings.Repeat("0", 40)
	return "nbt_" + padded[:12] + "." + padded[:40]
}

func send(ctx context.Context, method, url, token, body string) (status int, _ string, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// admin sends a request that must succeed. The links in the reply are those of netboxtest.
func (n *netBox) admin(t *testing.T, method, path, body string) *value.Dict {
	t.Helper()
	status, text, err := send(t.Context(), method, n.direct+"/api/"+path, token("admin"), body)
	if testkit.Must(t, err); status/100 != 2 {
		t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	return parse(t, strings.ReplaceAll(text, n.direct, netboxtest.Origin))
}

func parse(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return v.(*value.Dict)
}

func format(t *testing.T, v any) string {
	text, err := value.FormatJSON(v, value.JSONStyle{})
	testkit.Must(t, err)
	return text
}

// site is a configuration folder for goproxy and salt-call. Its devices need no switch.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T, master string) site {
	s := site{t, t.TempDir()}
	account, err := user.Current()
	testkit.Must(t, err)
	testkit.Must(t, harness.Settings{
		"include": "master", "root_dir": filepath.Join(s.dir, "salt-root"), "user": account.Username, "file_client": "local",
		"enable_fqdns_grains": false, "enable_gpu_grains": false, "metadata_server_grains": false,
	}.Write(filepath.Join(s.dir, "minion")))
	s.write("proxy", "state_dir: state\nlock_dir: locks\ntree_quiet_seconds: 0\n")
	s.write("master", fmt.Sprintf("file_roots: {base: [%s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n%s\n", s.dir, master))
	s.write("pillar/top.sls", "base: {'*': [login]}")
	s.write("pillar/login.sls", "proxy: {proxytype: dummy}")
	return s
}

func (s site) write(name, text string) { testkit.WriteFile(s.t, filepath.Join(s.dir, name), text) }

// run returns what a program has printed, with its errors only if it has failed.
func (s site) run(program string, args ...string) (_ string, ok bool) {
	cmd := harness.Command(harness.Lifetime(s.t), program, append(args, "-c", s.dir)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return string(stdout) + stderr.String(), false
	}
	return string(stdout), true
}

func (s site) goproxy(args ...string) (_ string, ok bool) { return s.run(goproxyBinary(s.t), args...) }

// saltPillar returns Salt's pillar of an id.
func (s site) saltPillar(id string) *value.Dict {
	text, _ := s.run(harness.Salt3006.Program("salt-call"), "--local", "--id", id, "--out", "json", "pillar.raw")
	return parse(s.t, text).Get("local").(*value.Dict)
}

func (n *netBox) extPillar(token, options string) string {
	return fmt.Sprintf("ext_pillar:\n- netbox: {api_url: '%s/api/', api_token: %s, %s}\n", n.url, token, options)
}
