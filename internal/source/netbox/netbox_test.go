package netbox

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"goproxy/internal/salt/config"
	"goproxy/internal/salt/data"
	"goproxy/internal/salt/secrets"
	"goproxy/internal/source/external"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

const withPorts = "interfaces: true, interface_ips: true"

// newHost reads a master's file, in which $URL and $TOKEN stand for the server's.
func newHost(t *testing.T, nb *netboxtest.Server, master string) *external.Host {
	t.Helper()
	dir, getenv := t.TempDir(), func(string) string { return "" }
	testkit.WriteFile(t, filepath.Join(dir, "master"), strings.NewReplacer("$URL", nb.URL, "$TOKEN", netboxtest.TokenV1).Replace(master))
	testkit.WriteFile(t, filepath.Join(dir, "ca.pem"), nb.CA)
	store := secrets.NewStore(getenv)
	cfg, err := config.Load(dir, getenv, store.Resolver(t.Context()))
	testkit.Must(t, err)
	store.SetConfig(cfg)
	return external.NewHost(cfg, store, getenv)
}

func pillarConfig(options string) string {
	return "ext_pillar:\n- netbox: {api_url: '$URL/api', api_token: $TOKEN, " + options + "}\n"
}

func openFirstPillar(t *testing.T, h *external.Host) (external.Pillar, error) {
	entry := h.Config.ExtPillars()[0]
	return OpenPillar(t.Context(), h, h.Field(t.Context(), entry.Written, entry.Path...))
}

func openPillar(t *testing.T, nb *netboxtest.Server, options string) (external.Pillar, *external.Feed) {
	t.Helper()
	h := newHost(t, nb, pillarConfig(options))
	p, err := openFirstPillar(t, h)
	testkit.Must(t, err)
	return p, h.Feeds()[0]
}

// job is a view, and what the daemon would tell it.
type job struct {
	t               *testing.T
	view            external.PillarView
	expected, fleet []string
	loginOnly       bool
}

func newJob(t *testing.T, p external.Pillar, expected ...string) *job {
	return &job{t: t, view: p(), expected: expected}
}

type answer struct {
	pillar, login *value.Dict
	stale, err    error
}

func (j *job) query(id string, a *answer) external.Query {
	return external.Query{
		ID: id, LoginOnly: j.loginOnly, Expected: func() []string { return j.expected }, Fleet: func() []string { return j.fleet },
		Stale: func(cause error) { a.stale = cause }, SuggestLogin: func(login *value.Dict) { a.login = login },
	}
}

func (j *job) read(id string) (a answer) {
	a.pillar, a.err = j.view.Read(j.t.Context(), j.query(id, &a))
	return a
}

// want requires fresh data, with a text at a path below "netbox".
func (j *job) want(id, path, want string) {
	j.t.Helper()
	a := j.read(id)
	if got := a.at(path); got != want || a.err != nil || a.stale != nil {
		j.t.Errorf("%s has %s = %s, want %s (%v, %v)", id, path, got, want, a.err, a.stale)
	}
}

func (a answer) at(path string) string {
	found, _ := data.Traverse(a.pillar, "netbox:"+path, ":")
	return value.Str(found)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), netboxtest.TokenV1) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// wantRequests checks the endpoints that have been asked since the last time.
func wantRequests(t *testing.T, nb *netboxtest.Server, want string) {
	t.Helper()
	got := value.Map(nb.TakeRequests(), func(request string) string {
		path, _, _ := strings.Cut(request, "/?")
		return strings.Replace("/"+filepath.Base(path), "/.", "/", 1)
	})
	if strings.Join(got, " ") != want {
		t.Errorf("the requests were %v, want %s", got, want)
	}
}

func addSwitches(nb *netboxtest.Server, count, ports int) (names []string) {
	for n := range count {
		names = append(names, fmt.Sprintf("leaf%04d.pod1.ams1.example.net", n))
		nb.AddSwitch(netboxtest.Switch{Name: names[n], Address: fmt.Sprintf("127.1.%d.%d/8", n/250, n%250+1), Platform: "eos", Ports: ports})
	}
	return names
}
