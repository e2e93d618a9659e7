package netbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func recorded(t *testing.T) *netboxtest.Server {
	t.Parallel()
	return netboxtest.New(t, netboxtest.Options{Recorded: true})
}

// TestSaltsPillar goes by the digests that `make interop-netbox` has taken of real Salt's pillar.
func TestSaltsPillar(t *testing.T) {
	t.Parallel()
	all := []string{"vm1", "stack2", "stack1", "sw3", "sw2", "sw1", "bare", "twin", "missing"}
	noLocations := netboxtest.New(t, netboxtest.Options{Recorded: true})
	noLocations.Deny(netboxtest.Locations)
	for name, nb := range map[string]*netboxtest.Server{
		"plain": netboxtest.New(t, netboxtest.Options{Recorded: true}), "no locations": noLocations,
		"small pages": netboxtest.New(t, netboxtest.Options{Recorded: true, MaxPageSize: 2}),
	} {
		for line := range strings.Lines(testkit.ReadFile(t, "testdata/salt.txt")) {
			words := strings.SplitN(strings.TrimSpace(line), " ", 3)
			for _, expected := range [][]string{nil, all} {
				p, _ := openPillar(t, nb, words[2])
				a := newJob(t, p, expected...).read(words[1])
				text, err := value.FormatJSON(a.pillar, value.JSONStyle{})
				if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))); got != words[0] || a.err != nil || err != nil {
					t.Errorf("%s, among %v: %s gave %s (%v)", name, expected, line, text, a.err)
				}
			}
		}
	}
}

func TestOlderVersions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"3.7", "4.0", "4.1", "4.2", "4.5"} {
		nb := netboxtest.New(t, netboxtest.Options{Recorded: true, Version: version})
		p, _ := openPillar(t, nb, withPorts)
		j := newJob(t, p, "sw1", "sw3")
		j.want("sw1", "site:prefixes:0:prefix", "198.51.100.0/24")
		j.want("sw3", "site:prefixes:0:prefix", "2001:db8::/48")
		j.want("sw3", "site:prefixes:0:site", "None")
		nb.TakeRequests()
		newJob(t, p).want("sw1", "name", "sw1")
		wantRequests(t, nb, "/object-changes")
	}
}

func TestLogin(t *testing.T) {
	nb := recorded(t)
	nb.AddSwitch(netboxtest.Switch{Name: "new", Address: "127.0.0.9/8", Platform: "eos-4-33"})
	for _, c := range [][3]string{
		{"sw1", "proxy_username: ops", "{'host': '127.0.0.1', 'driver': 'eos', 'proxytype': 'napalm', 'username': 'ops'}"},
		{"sw2", "", "{'host': '::1', 'driver': 'eos', 'proxytype': 'napalm'}"},
		{"sw3", "", "{'host': '127.0.0.3', 'driver': 'junos', 'proxytype': 'napalm'}"},
		{"sw3", "platforms: {juniper-junos: null}", "{'host': '127.0.0.3', 'proxytype': 'napalm'}"},
		{"new", "", "{'host': '127.0.0.9', 'proxytype': 'napalm'}"},
		{"new", "platforms: {'eos-*': eos, '*': ios}", "{'host': '127.0.0.9', 'driver': 'eos', 'proxytype': 'napalm'}"},
		{"sw1", "proxy_return: false", "{}"},
		{"bare", "", "{}"},
	} {
		p, _ := openPillar(t, nb, c[1])
		if a := newJob(t, p).read(c[0]); value.Repr(a.login.Copy()) != c[2] || a.at("name") != c[0] {
			t.Errorf("%v: %s (%v)", c, value.Repr(a.login.Copy()), a.err)
		}
	}
}

func TestNeverEmpty(t *testing.T) {
	nb := recorded(t)
	p, feed := openPillar(t, nb, "optional_ids: [control, 'lab*', twin]")
	j := newJob(t, p, "sw1", "missing", "twin", "lab1")
	for id, want := range map[string]error{"missing": ErrUnknown, "twin": ErrAmbiguous, "x&name=sw1": ErrUnknown, "lab1": nil, "control": nil, "*": nil} {
		if a := j.read(id); !errors.Is(a.err, want) || a.pillar != nil || a.stale != nil {
			t.Errorf("%s: %+v", id, a)
		}
	}
	j.want("sw1", "name", "sw1")
	testkit.Must(t, feed.Status().Err)
}

func TestBadReplies(t *testing.T) {
	t.Parallel()
	elsewhere := netboxtest.New(t, netboxtest.Options{})
	t.Cleanup(func() { wantRequests(t, elsewhere, "") })
	says := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere.URL+"/api/")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"a login page": {says(200, "<html>Sign in</html>"), "is a login page in the way"},
		"other JSON":   {says(200, `{"results": []}`), "not a whole list"},
		"cut JSON":     {says(200, `{"count": 1, "results": [{"id": 1`), "not a whole list"},
		"no objects":   {says(200, `{"count": 1, "results": [null]}`), "not a whole list"},
		"too few":      {says(200, `{"count": 2, "results": [{"id": 1}]}`), "kept changing"},
		"repeated":     {says(200, `{"count": 2, "results": [{"id": 1}, {"id": 1}]}`), "kept changing"},
		"endless":      {says(200, `{"count": 2000000, "results": []}`), "the limit is 1000000"},
		"a redirect":   {says(302, ""), "takes the token to no other address"},
		"a refusal":    {says(403, `{"detail": "Token expired"}`), `403 Forbidden: "Token expired"`},
		"an echo":      {says(403, `{"detail": "not `+netboxtest.TokenV1+`"}`), "403 Forbidden"},
		"a cut reply": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "99")
			_, _ = io.WriteString(w, `{"count": 0, "results": []}`)
		}, "cut short"},
	} {
		t.Run(name, func(t *testing.T) {
			nb := recorded(t)
			nb.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				isLast := strings.Contains(r.URL.Path, netboxtest.Addresses)
				if isLast {
					c.reply(w, r)
				}
				return isLast
			})
			p, feed := openPillar(t, nb, withPorts)
			j := newJob(t, p, "sw1", "sw2")
			wantError(t, j.read("sw1").err, c.want)
			wantError(t, feed.Status().Err, c.want)
		})
	}
}

func TestTokens(t *testing.T) {
	nb := recorded(t)
	for token, want := range map[string]string{netboxtest.Token: "", "wrong": `"Invalid v1 token"`, "nbt_wrong.secret": `"Invalid v2 token"`} {
		p, err := openFirstPillar(t, newHost(t, nb, strings.Replace(pillarConfig(""), "$TOKEN", token, 1)))
		testkit.Must(t, err)
		if want == "" {
			newJob(t, p).want("sw1", "name", "sw1")
		} else {
			wantError(t, newJob(t, p).read("sw1").err, want)
		}
	}
}

func TestHiddenData(t *testing.T) {
	nb := recorded(t)
	p, _ := openPillar(t, nb, withPorts+", connected_devices: true")
	for endpoint, want := range map[string]string{
		netboxtest.Interfaces: "3 of 4 interfaces", netboxtest.Addresses: "3 of 4 addresses", netboxtest.Prefixes: "2 of 3 prefixes",
		netboxtest.Devices: "1 of 2 connected devices", netboxtest.Sites: "does not show the site",
	} {
		nb.Log("dcim.device")
		nb.Hide(endpoint, func(d *value.Dict) bool { return (d.Get("id") == 2) != (endpoint == netboxtest.Sites) })
		wantError(t, newJob(t, p).read("sw1").err, want)
		if allowing, _ := openPillar(t, nb, withPorts+", connected_devices: true, allow_hidden: true"); endpoint != netboxtest.Sites {
			newJob(t, allowing).want("sw1", "name", "sw1")
		}
		nb.Hide(endpoint, nil) // which no log shows
		newJob(t, p).want("sw1", "name", "sw1")
	}
}

func TestAnEditBetweenRequestsIsNotTakenForHiding(t *testing.T) {
	nb := recorded(t)
	id := nb.AddSwitch(netboxtest.Switch{Name: "new", Ports: 2})
	nb.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, netboxtest.Interfaces) {
			nb.Intercept(nil)
			nb.Delete(netboxtest.Interfaces, id+1)
			nb.Set(netboxtest.Devices, id, "interface_count", 1)
		}
		return false
	})
	p, _ := openPillar(t, nb, withPorts)
	newJob(t, p).want("new", "interfaces:0:name", "Ethernet2")
}

func TestAuthority(t *testing.T) {
	t.Parallel()
	nb := netboxtest.New(t, netboxtest.Options{Recorded: true, TLS: true})
	p, _ := openPillar(t, nb, "")
	wantError(t, newJob(t, p).read("sw1").err, "name the authority in ca_file")
	for _, master := range []string{pillarConfig("ca_file: ca.pem"), pillarConfig("") + "ca_bundle: ca.pem"} {
		p, err := openFirstPillar(t, newHost(t, nb, master))
		testkit.Must(t, err)
		newJob(t, p).want("sw1", "name", "sw1")
	}
}

func TestWrongSettings(t *testing.T) {
	nb := recorded(t)
	for master, want := range map[string]string{
		pillarConfig("interface: true"):                                           "interface is not a known key",
		pillarConfig("interface_ips: true"):                                       "needs interfaces: true",
		pillarConfig("connected_devices: true"):                                   "needs interface_ips: true",
		pillarConfig("devices: false"):                                            "cannot both be false",
		pillarConfig("ca_file: missing.pem"):                                      "ca_file cannot be read",
		pillarConfig("update_interval: 0"):                                        "must be from 1 to 604800 seconds",
		pillarConfig("optional_ids: control"):                                     "must be a list",
		"ext_pillar: [netbox: {api_url: '$URL'}]":                                 "api_token must be set",
		"ext_pillar: [netbox: {api_url: netbox, api_token: $TOKEN}]":              "must be a URL",
		strings.Replace(pillarConfig(""), "$URL", "http://a:$TOKEN@127.0.0.1", 1): "must have no login",
		strings.Replace(pillarConfig(""), "$TOKEN", "Token $TOKEN", 1):            "must be the token alone",
	} {
		_, err := openFirstPillar(t, newHost(t, nb, master))
		wantError(t, err, want)
		wantError(t, err, "master:")
	}
	wantRequests(t, nb, "")
}
