package sources

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"goproxy/internal/lab/fault"
	"goproxy/internal/source"
	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// cmdb is a web server that remembers what it was asked for.
type cmdb struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string
}

func startCMDB(t *testing.T, answer http.HandlerFunc) *cmdb {
	c := &cmdb{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		c.asked = append(c.asked, r.RequestURI)
		c.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(c.Close)
	return c
}

// take returns the requests since the last call, sorted.
func (c *cmdb) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := slices.Sorted(slices.Values(c.asked))
	c.asked = nil
	return strings.Join(asked, " ")
}

// pillarFleet's highstate takes its VLAN from pillar, and would make do with 99.
func pillarFleet(t *testing.T, count int) *rig.Fleet {
	s := rig.NewFleet(t, count)
	s.Write("salt/vlan.sls", "vlan: {netconfig.managed: [template_name: salt://vlan.j2]}\n")
	s.Write("salt/vlan.j2", "vlan {{ pillar.get('vlan', 99) }}\n   name {{ pillar.get('name', 'none') }}\n")
	return s
}

func setExtPillar(s *rig.Fleet, text string) {
	s.Write("goproxy.yml", rig.Settings+"tree_quiet_seconds: 0\next_pillar:\n"+text+"\n")
}

func TestAnExternalPillarIsFetchedOnceAJob(t *testing.T) {
	s := pillarFleet(t, 3)
	server := startCMDB(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"vlan": 20}`) })
	setExtPillar(s, fmt.Sprintf("- http_json: %s/all\n- http_yaml: %[1]s/%%s\n- cmd_yaml: \"echo >>runs; echo 'name: shared'\"", server.URL))
	s.Expect(0, `vlan 20\s+\+ +name shared`, "apply", "--target", "*", "pillar={more: 1}")
	if got, runs := server.take(), testkit.ReadFile(t, filepath.Join(s.Dir, "runs")); got != "/all /sw1 /sw2 /sw3" || runs != "\n" {
		t.Errorf("it asked for %s, and ran the command %d times", got, len(runs))
	}
}

func TestAFailedExternalPillarChangesNothing(t *testing.T) {
	const token = "hunter2-hunter2"
	s := pillarFleet(t, 1)
	other := startCMDB(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	server := startCMDB(t, func(w http.ResponseWriter, r *http.Request) {
		raw := map[string]string{"/unframed": "HTTP/1.0 200 OK\r\n\r\nvlan: 2", "/ended": "HTTP/1.0 200 OK\r\n\r\nvlan: 20\n...\n", "/short": "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nvlan: 2"}
		switch r.URL.Path {
		case "/unframed", "/short", "/ended":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, raw[r.URL.Path])
			conn.Close()
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/large":
			w.Header().Set("Content-Length", "99999999")
		case "/slow":
			<-r.Context().Done()
		case "/empty":
		default:
			http.Error(w, token, http.StatusNotFound)
		}
	})
	web := func(path string) string {
		return fmt.Sprintf("http_yaml: {url: '%s/%s?token=%s', header_dict: {X-Key: %[3]s}}", server.URL, path, token)
	}
	s.Write("stack/stack.cfg", "{{ minion_id }}.yml")
	s.Write("stack/sw1.yml", "a: 1\npassword: {{ "+token+" 1 }}\n")
	s.Write("stack/spaces.cfg", "# files\n  sw1.yml")
	s.Write("stack/up.cfg", "../goproxy.yml")
	s.Write("tree/hosts/sw1/vlan", "{{ 20 }}")
	for entry, want := range map[string]string{
		web("none"): "goproxy.yml:5: the ext_pillar 'http_yaml': http://127.0.0.1:.* 404 Not Found", web("unframed"): "may have been cut short",
		web("short"): "was cut short", web("away"): "none to another server", web("large"): "too large", web("empty"): "is empty",
		web("slow") + "\nhttp_request_timeout: 0.1":                 "Timeout|deadline",
		"http_json: {url: 'http://u:" + token + "@:x', headers: 1}": "goproxy.yml:5: ext_pillar:0:http_json:headers is not a known key",
		"cmd_yaml: echo {} ; echo " + token + " >&2; exit 3":        "exit status 3",
		"cmd_json: echo " + token:                                   "not valid JSON",
		"file_tree: {root_dir: gone}":                               "there is no folder .*gone",
		"file_tree: {root_dir: tree, template: true}":               "hosts/sw1/vlan:1: this template names no renderer",
		"stack: stack/gone.cfg":                                     "there is no cfg file .*gone.cfg",
		"stack: stack/stack.cfg":                                    "stack/sw1.yml:2: ",
		"stack: stack/spaces.cfg":                                   "spaces.cfg:2: there is space around",
		"stack: stack/up.cfg":                                       "up.cfg:1: .* leads outside",
		"vault: path=secret/x":                                      "must be Vault's address",
	} {
		setExtPillar(s, "- "+entry)
		commands := [][]string{{"apply", "-d", "sw1"}, {"check"}}
		if strings.Contains(entry, "/short") { // its retries take seconds
			commands = commands[:1]
		}
		for _, command := range commands {
			got := s.Do(command...)
			if got.Stdout = strings.ReplaceAll(got.Stdout, " error:", ""); !got.Has(1, want) || got.Has(1, token+"|[2-9] errors") {
				t.Errorf("%s with %s: %+v", command[0], entry, got)
			}
		}
	}
	if s.Switches[0].Commits() > 0 || other.take() != "" {
		t.Errorf("a redirect was followed, or the switch has:\n%s", s.Switches[0].Running())
	}
	setExtPillar(s, "- "+web("ended"))
	s.Expect(0, "vlan 20", "apply", "-d", "sw1")
	s.Write("salt/vlan.j2", "vlan 20\n   name {{ opts.ext_pillar[0].http_yaml.header_dict['X-Key'] }}")
	if got := s.Expect(0, "name", "apply", "-d", "sw1", "--test"); got.Has(0, token) {
		t.Error(got)
	}
}

func TestAnHTTPPillarTrustsTheMastersBundle(t *testing.T) {
	s := pillarFleet(t, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"vlan": 20}`) }))
	defer server.Close()
	testkit.Must(t, os.Rename(filepath.Join(s.Dir, "goproxy.yml"), filepath.Join(s.Dir, "proxy")))
	master := fmt.Sprintf("tree_quiet_seconds: 0\nfile_roots: {base: [salt]}\npillar_roots: {base: [pillar]}\next_pillar: [http_json: %q]\n", server.URL)
	s.Write("master", master)
	s.Expect(1, "certificate", "apply", "-d", "sw1")
	s.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	s.Write("master", master+"ca_bundle: ca.pem")
	s.Expect(0, "0 warnings", "check")
	s.Expect(0, "vlan 20", "apply", "-d", "sw1")
}

func TestAGrainOfTheDeviceNeitherMisleadsNorBreaksTheLogin(t *testing.T) {
	s := pillarFleet(t, 1)
	server := startCMDB(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"vlan": 20}`) })
	testkit.Must(t, os.Rename(filepath.Join(s.Dir, "pillar/sw1.sls"), filepath.Join(s.Dir, "login.yml")))
	s.Write("pillar/sw1.sls", "")
	s.Write("stack/stack.cfg", "name.yml")
	s.Write("stack/name.yml", "name: {{ __grains__['hostname'].upper() }}")
	setExtPillar(s, "- http_json: {url: '"+server.URL+"/<os>/<hostname>', with_grains: true}\n- stack: stack/stack.cfg\n- cmd_yaml: cat login.yml")
	s.Expect(0, "warning.*needs the grain 'hostname'", "check")
	s.Expect(0, `vlan 20\s+\+ +name SW1`, "apply", "--target", "I@vlan:20")
	if got := server.take(); got != "/eos/sw1" {
		t.Errorf("it asked for %s", got)
	}
	s.Expect(0, "vlan 20", "render", "-d", "sw1")
}

func TestATargetKnowsThatAStackReadsGrains(t *testing.T) {
	s := pillarFleet(t, 1)
	s.Write("stack/stack.cfg", "{% if __grains__['model'] != 'unknown' %}real.yml{% endif %}")
	s.Write("stack/real.yml", "vlan: 20")
	setExtPillar(s, "- stack: stack/stack.cfg")
	s.Expect(0, "vlan 20", "apply", "--target", "I@vlan:20")
}

func TestVaultGivesTheLoginAndIsMasked(t *testing.T) {
	s := pillarFleet(t, 2)
	vault := startCMDB(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/kv/sw1" {
			http.Error(w, `{"errors": []}`, http.StatusNotFound)
			return
		}
		fmt.Fprint(w, `{"data": {"name": "hush-hush", "proxy": {"password": "admin"}}}`)
	})
	for _, name := range []string{"pillar/sw1.sls", "pillar/sw2.sls"} {
		s.Write(name, strings.Replace(testkit.ReadFile(t, filepath.Join(s.Dir, name)), "password: admin, ", "", 1))
	}
	settings := fmt.Sprintf("\nvault: {url: %q, auth: {token: a-token}}", vault.URL)
	setExtPillar(s, "- vault: path=kv/{minion}"+settings)
	if got := s.Expect(0, "vlan 99", "apply", "-d", "sw1"); got.Has(0, "hush") || !strings.Contains(s.Switches[0].Running(), "name hush-hush") {
		t.Error(got)
	}
	s.Expect(1, `there is no secret "kv/sw2" in Vault; .* 'optional'`, "apply", "-d", "sw2")
	setExtPillar(s, "- vault: path=kv/{minion} optional"+settings)
	s.SetLogin(1, "")
	s.Expect(0, "name none", "apply", "-d", "sw2")
}

func TestGarbledExternalValuesAreRefused(t *testing.T) {
	s := pillarFleet(t, 2)
	server := startCMDB(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a: 1\nname: 65000:10") })
	s.Write("stack/stack.cfg", "data.yml")
	s.Write("stack/data.yml", "\ufeffa: 1\r\nname: 65000:10\r\n")
	s.Write("lines.json", `{"name": "x\nvlan 30"}`)
	s.Write("tree/hosts/sw2/name", "x\r\nvlan 30\r\n")
	for entry, want := range map[string]string{
		"http_yaml: " + server.URL: `goproxy.yml:5 \(line 2 of the reply\)`, "cmd_yaml: cat stack/data.yml": "line 2 of the command's output",
		"stack: stack/stack.cfg": "data.yml:2", "cmd_json: cat lines.json": "line break", "file_tree: {root_dir: tree}": "line break",
	} {
		setExtPillar(s, "- "+entry)
		s.Expect(1, want, "apply", "-d", "sw2")
	}
	if s.Switches[1].Commits() > 0 {
		t.Error(s.Switches[1].Running())
	}
}

func TestAStateRunKeepsItsChoiceOfPillar(t *testing.T) {
	s := pillarFleet(t, 1)
	s.Write("stack/stack.cfg", "data.yml")
	s.Write("stack/data.yml", "vlan: {{ pillar.get('base', 0) + pillar.get('more', 0) + 1 }}\nname: {{ __opts__['saltenv'] }}_env")
	s.Write("salt/outer.sls", "inner: {module.run: [{state.sls: [{mods: vlan}, {pillar: {more: 5}}]}]}")
	setExtPillar(s, "- stack: stack/stack.cfg")
	s.Expect(0, `vlan 21\s+\+ +name base_env`, "apply", "-d", "sw1", "saltenv=base", "pillar={base: 20}")
	s.Expect(0, "vlan 26", "apply", "-d", "sw1", "outer", "pillar={base: 20}")
	s.Expect(1, "no pillar environment", "apply", "-d", "sw1", "pillarenv=typo")
}

func TestTheFoldersOfAnExternalPillarArePartOfTheRevision(t *testing.T) {
	s := pillarFleet(t, 1)
	s.Write("stack/stack.cfg", "data.yml")
	s.Write("stack/data.yml", "vlan: 20")
	setExtPillar(s, "- stack: stack/stack.cfg")
	load := func(previous *source.Snapshot) (next *source.Snapshot) {
		next, err := source.Load(t.Context(), s.Dir, func(string) string { return "" }, nil)
		if previous != nil {
			next, err = previous.Refresh(t.Context())
		}
		testkit.Must(t, err)
		return next
	}
	before := load(nil)
	s.Run()
	s.Write("stack/data.yml", "vlan: 30")
	after := load(before)
	if after.Revision().ID == before.Revision().ID || after.Revision().ID != load(after).Revision().ID {
		t.Error("the revision does not follow the stack's files")
	}
	if _, err := after.For(source.Digests{Parts: before.TreeDigests()}, ""); err == nil || !strings.Contains(err.Error(), source.FoldersPart) {
		t.Errorf("two stacks that differ gave %v", err)
	}
	s.Expect(0, "vlan 30", "apply", "-d", "sw1")
}

func TestAStackInTheMiddleOfACheckoutIsRefused(t *testing.T) {
	s := pillarFleet(t, 1)
	s.Write("data/stack/stack.cfg", "*.yml")
	s.Write("data/.git/index.lock", "")
	testkit.Must(t, os.Chtimes(filepath.Join(s.Dir, "data/.git/index.lock"), time.Time{}, time.Now().Add(-time.Hour)))
	setExtPillar(s, "- stack: data/stack/stack.cfg")
	s.Expect(1, "git is at work", "apply", "-d", "sw1")
}

func TestALoginThatLacksAnExternalPillarIsNotTried(t *testing.T) {
	s := pillarFleet(t, 1)
	setExtPillar(s, "- cmd_yaml: exit 1")
	var requests atomic.Int32
	s.Switches[0].Inject(func(fault.Request) fault.Fault { requests.Add(1); return fault.Fault{} })
	if s.Expect(1, "exit status 1", "apply", "-d", "sw1"); requests.Load() > 0 {
		t.Error("the switch was contacted")
	}
}

func TestExternalPillarFirst(t *testing.T) {
	s := pillarFleet(t, 1)
	s.Write("pillar/top.sls", "base: {sw1: [sw1], 'I@name:leaf': [leaf]}")
	s.Write("pillar/leaf.sls", "vlan: {{ pillar.vlan + 1 }}")
	setExtPillar(s, "- cmd_yaml: \"echo '{name: leaf, vlan: 20}'\"\next_pillar_first: true")
	s.Expect(0, `vlan 21\s+\+ +name leaf`, "apply", "-d", "sw1")
	s.Expect(0, "vlan 30", "apply", "-d", "sw1", "pillar={vlan: 30}")
}

func TestStatusShowsAnOutageAndNotOneDevices404(t *testing.T) {
	s := pillarFleet(t, 2)
	var refuses atomic.Bool
	server := startCMDB(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case refuses.Load():
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/sw2":
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "{}")
	})
	setExtPillar(s, "- http_json: "+server.URL+"/%s")
	s.Run()
	shows := func(pattern string, job ...string) {
		var got rig.Printed
		testkit.WaitFor(t, func() bool { s.Do(job...); got = s.Do("status"); return got.Has(got.Code, pattern) }, func() any { return got })
	}
	shows(`http_json http\S+ +ok`, "apply", "--target", "*")
	refuses.Store(true)
	shows(`http_json http\S+ +[^o ].*401`, "apply", "-d", "sw1")
}
