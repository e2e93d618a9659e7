package rollout

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// newPillarOwner has switches with the VLANs 10 to 12. The state renders 10 and 11, and those in pillar, where vlans.sls has 12.
func newPillarOwner(t *testing.T, count int) owner {
	s := newOwner(t, count, "vlan 10-12")
	s.Write("salt/vlan.sls", "vlans: {netconfig.managed: [template_name: 'salt://vlans.jinja', owns: ['vlan *']]}")
	s.Write("salt/vlans.jinja", "{% for n in [10, 11] + salt['pillar.get']('vlans', []) %}vlan {{ n }}\n{% endfor %}")
	s.Write("pillar/top.sls", "base: {sw1: [sw1], sw2: [sw2], '*': [vlans]}")
	s.Write("pillar/vlans.sls", "vlans: [12]")
	return s
}

func TestAnEmptyPillarFileRemovesNothing(t *testing.T) {
	const none = "# nothing"
	for name, c := range map[string]struct {
		empty, settings string
		files           map[string]string
	}{
		"SLS":         {empty: "pillar/vlans.sls"},
		"include":     {empty: "pillar/more.sls", files: map[string]string{"pillar/vlans.sls": "include: [more]"}},
		"import_yaml": {empty: "pillar/v.yml", files: map[string]string{"pillar/vlans.sls": "{% import_yaml 'v.yml' as v %}vlans: {{ v or [] }}"}},
		"import_text": {empty: "pillar/v.txt", files: map[string]string{"pillar/vlans.sls": "{% import_text 'v.txt' as v %}vlans: [{{ v | trim }}]"}},
		"stack": {
			empty: "stack/v.yml", settings: "ext_pillar: [stack: stack/stack.cfg]",
			files: map[string]string{"pillar/vlans.sls": none, "stack/stack.cfg": "v.yml"},
		},
		"group_vars": {
			empty: "inventory/group_vars/all.yml", settings: "roster: ansible\nroster_file: inventory/hosts",
			files: map[string]string{"pillar/vlans.sls": none, "inventory/hosts": "sw1\nsw2\n"},
		},
		"file_tree": {
			empty: "tree/hosts/sw2/more", settings: "ext_pillar: [file_tree: {root_dir: tree}]",
			files: map[string]string{"pillar/vlans.sls": none, "tree/hosts/sw1/more": " "},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newPillarOwner(t, 2)
			s.Write("goproxy.yml", rig.Settings+c.settings)
			for name, text := range c.files {
				s.Write(name, text)
			}
			for _, text := range []string{"", "\ufeff \r\n\n"} {
				s.Write(c.empty, text)
				s.refuses(`remove 'vlan 12' without a saved plan, since the pillar file \S*`+c.empty+" is empty", "apply", "-t", "*")
				s.wantLine("vlan 10-12", true)
			}
			s.Expect(0, "", "apply", "--plan", s.savePlan(c.empty+" is empty"))
			s.wantLine("vlan 10-11", true)
			s.Expect(0, "", "apply", "-t", "*") // with nothing to remove, the file does no harm
		})
	}
}

// From the third render on, the daemon takes a pillar file's output from its cache.
func TestTheDaemonKnowsOfAnEmptyPillarFile(t *testing.T) {
	s := newPillarOwner(t, 2)
	s.Write("pillar/vlans.sls", "{% import_yaml 'v.yml' as v %}vlans: {{ v or [] }}")
	s.Write("pillar/v.yml", "[12]")
	d := s.Run()
	s.Expect(0, "", "apply", "-t", "*")
	s.Write("pillar/v.yml", "\n")
	for range 3 {
		s.refuses("2 devices failed:\n.*v.yml is empty", "apply", "-t", "*")
	}
	s.wantLine("vlan 10-12", true)
	s.Write("pillar/v.yml", "# none")
	s.Expect(0, "", "apply", "-t", "*")
	s.wantLine("vlan 10-11", true)
	d.Stop()
}

func TestMissingDataStaysWithinTheGuards(t *testing.T) {
	s := newPillarOwner(t, 1)
	s.typeIn(0, "vlan 13")
	s.Write("salt/vlans.jinja", "{% for n in salt['pillar.get']('vlans', []) %}vlan {{ n }}\n{% endfor %}")
	const all = `without a saved plan, since it removes all of what 'vlan \*' owns`

	s.Write("pillar/vlans.sls", "vlnas: [10, 11, 12, 13]")
	s.refuses(all, "apply", "-t", "*")

	s.Write("pillar/vlans.sls", "vlans: [10, 11, 12, 13]")
	s.Write("pillar/top.sls", "base: {sw1: [sw1], 'leaf*': [vlans]}")
	s.refuses(all, "apply", "-t", "*")

	s.Write("salt/top.sls", "base: {'*': [vlan, other]}")
	s.Write("salt/other.sls", owning("other", "vlan 10"))
	s.refuses("the state 'vlans' renders nothing of what", "apply", "-t", "*")

	var status atomic.Int64
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer source.Close()
	s.Write("goproxy.yml", rig.Settings+"ext_pillar: [http_json: {url: '"+source.URL+"/%s'}]")
	for _, code := range []int64{http.StatusOK, http.StatusNotFound, http.StatusForbidden} {
		status.Store(code)
		s.refuses("pillar failed to render", "apply", "-t", "*")
	}
}

func TestStaleConfigIsDrift(t *testing.T) {
	s := newPillarOwner(t, 1)
	s.Write("pillar/top.sls", "base: {sw1: [sw1, vlans]}")
	s.Expect(0, "", "plan", "-t", "*")
	s.Expect(0, `"drift": false`, "status", "--out", "json")
	s.typeIn(0, "vlan 20-40") // so much that a real run would be refused
	s.Expect(3, "", "plan", "-t", "*")
	s.Expect(0, `rollout.plan: pending +yes`, "status")
	s.typeIn(0, "no vlan 20-40")

	s.Write("goproxy.yml", rig.Settings+rig.API+"schedule: {drift: {function: state.apply, kwargs: {test: true}, seconds: 1, run_on_start: true}}")
	d := s.Run()
	url := d.Await(`url=(\S+)`)
	s.Await(0, `"drift": false`, "status", "--out", "json")
	s.typeIn(0, "vlan 20-40")
	s.Await(0, `"drift": true`, "status", "--out", "json")
	for path, want := range map[string]string{"/v1/devices": `"drift":true`, "/metrics": `goproxy_device_drift{device="sw1"} 1`} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+path, nil)
		testkit.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+rig.Token)
		reply, err := http.DefaultClient.Do(request)
		testkit.Must(t, err)
		body, _ := io.ReadAll(reply.Body)
		if reply.Body.Close(); !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %s:\n%s", path, want, body)
		}
	}
	d.Stop()
	s.wantLine("vlan 10-12,20-40", true)
}
