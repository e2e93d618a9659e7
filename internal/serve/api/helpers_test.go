package api

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"goproxy/drivers"
	eosdriver "goproxy/drivers/eos"
	"goproxy/internal/daemon"
	"goproxy/internal/job"
	"goproxy/internal/lab"
	"goproxy/internal/lab/eos"
	"goproxy/internal/modules/napalm"
	"goproxy/internal/modules/net"
	"goproxy/internal/modules/pillar"
	"goproxy/internal/modules/state"
	"goproxy/internal/modules/test"
	"goproxy/internal/salt/salttest"
	"goproxy/internal/source"
	"goproxy/proxy"
	"goproxy/value"
)

const (
	readToken  = "read-0123456789abcdef"
	writeToken = "write-0123456789abcdef"
	hookSecret = "hook-0123456789abcdef"
	planted    = "planted-s3cret"

	withTokens = `api:
  listen: 127.0.0.1:0
  tokens:
    dashboard: {token: ` + readToken + `, role: read}
    ci: {token: ` + writeToken + `, role: write}
`
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a running proxy. Its device sw1 is a simulated switch, and sw2 has no login.
type rig struct {
	*Server
	t    *testing.T
	dir  string
	sw   *eos.Switch
	http *http.Client
	stop func()
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	var err error
	r.sw, err = eos.New(eos.Options{Name: "sw1"})
	must(t, err)
	server, err := lab.Serve(r.sw, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	r.write("pillar/top.sls", "base: {sw1: [one], sw2: [two]}")
	r.write("pillar/one.sls", fmt.Sprintf("site: ams\ncommunity: %s\nproxy: {driver: eos, host: 127.0.0.1, username: admin, password: admin, "+
		"optional_args: {transport: http, port: %d}}", planted, server.Port()))
	r.write("pillar/two.sls", "site: fra")
	r.write("salt/top.sls", "base: {sw1: [snmp]}")
	r.write("salt/snmp.sls", "snmp: {netconfig.managed: [template_name: salt://snmp.jinja]}")
	r.write("salt/snmp.jinja", "snmp-server community {{ pillar.community }} ro\nvlan {{ pillar.get('vlan', 10) }}\n")
	return r
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

// configure puts the settings first, so that their lines count from 1.
func (r *rig) configure(settings string) {
	r.write("goproxy.yml", settings+"\nlock_dir: locks\nstate_dir: "+strings.Repeat("long", 30)+"\nenv: {driver: env}\n"+salttest.NoWait)
}

func getenv(name string) string { return map[string]string{"TOKEN": writeToken}[name] }

func (r *rig) host(settings string) *proxy.Runtime {
	r.t.Helper()
	r.configure(settings)
	snapshot, err := source.Load(r.t.Context(), r.dir, getenv, nil)
	must(r.t, err)
	table, err := proxy.NewTable(napalm.Module(), net.Module(), net.States(), pillar.Module(), state.Module(), test.Module())
	must(r.t, err)
	rt, err := proxy.NewRuntime(table, []drivers.Driver{eosdriver.Driver()}, snapshot)
	must(r.t, err)
	r.t.Cleanup(func() { rt.Close() })
	return rt
}

func (r *rig) start(settings string) *rig {
	r.t.Helper()
	rt := r.host(settings)
	history := job.NewStore(rt.Snapshot().Config().StateDir, 0)
	service, err := daemon.New(r.t.Context(), daemon.Options{Runtime: rt, History: history, Getenv: getenv})
	must(r.t, err)
	r.Server, err = Listen(Options{Service: service, Version: "test"})
	must(r.t, err)
	service.Start()
	r.stop = sync.OnceFunc(func() { _ = service.Shutdown(r.t.Context()) })
	r.t.Cleanup(func() {
		r.stop()
		r.Shutdown(context.Background())
		history.Close()
	})
	r.eventually("ready", service.Ready)
	return r
}

func (r *rig) useTLS(config *tls.Config) {
	r.http = &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never %s", what)
		}
	}
}

// answer is a whole reply.
type answer struct {
	status int
	body   string
}

func (a answer) field(name string) any {
	parsed, _ := value.ParseJSON(a.body)
	dict, _ := parsed.(*value.Dict)
	return dict.Get(name)
}

func bearer(token string) []string { return []string{"Authorization", "Bearer " + token} }

// open makes a request such as "GET /healthz" over TCP. The headers are names and values.
func (r *rig) open(operation, body string, headers ...string) *http.Response {
	r.t.Helper()
	method, path, _ := strings.Cut(operation, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL()+path, strings.NewReader(body))
	must(r.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.http.Do(request)
	must(r.t, err)
	return response
}

func (r *rig) request(operation, body string, headers ...string) answer {
	r.t.Helper()
	response := r.open(operation, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	return answer{response.StatusCode, string(text)}
}

// expect makes a request, whose reply must have a status and hold a text.
func (r *rig) expect(status int, text, operation, body string, headers ...string) answer {
	r.t.Helper()
	got := r.request(operation, body, headers...)
	if got.status != status || !strings.Contains(got.body, text) {
		r.t.Errorf("%s %.200s\n got %d %s\nwant %d with %s", operation, body, got.status, got.body, status, text)
	}
	return got
}

// ended waits for the job that a reply names, and returns it as a token sees it.
func (r *rig) ended(taken answer, token string) (job answer) {
	r.t.Helper()
	r.eventually("ended", func() bool {
		job = r.request(fmt.Sprint("GET /v1/jobs/", taken.field("jid")), "", bearer(token)...)
		return job.field("ended") != false
	})
	return job
}

func (r *rig) jobCount() int {
	all, err := r.Service.History().Jobs(r.t.Context(), job.Filter{Limit: MaxListed})
	must(r.t, err)
	return len(all)
}
