//go:build interop

package netbox

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

// casesFile has a line for each case: the digest of Salt's pillar, an id, and the options.
const casesFile = "../../internal/source/netbox/testdata/salt.txt"

const withPorts = "interfaces: true, interface_ips: true"

// testPillar requires Salt's pillar, with its keys in Salt's order.
func (n *netBox) testPillar(t *testing.T) {
	var recorded strings.Builder
	for line := range strings.Lines(testkit.ReadFile(t, casesFile)) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		id, options := words[1], words[2]
		s := newSite(t, n.extPillar(netboxtest.Token, options))
		pillar := s.saltPillar(id)
		text, ok := s.goproxy("call", "--device", id, "--show-secrets", "--out", "json", "pillar.raw")
		if !ok || pillar.Len() != 2 || format(t, pillar) != format(t, parse(t, text).Get(id)) {
			t.Errorf("%s with %s\n   Salt: %s\ngoproxy: %s", id, options, format(t, pillar), text)
		}
		pillar.Delete("proxy")
		fmt.Fprintf(&recorded, "%.8x %s %s\n", sha256.Sum256([]byte(strings.ReplaceAll(format(t, pillar), n.url, netboxtest.Origin))), id, options)
	}
	if *record {
		testkit.WriteFile(t, casesFile, recorded.String())
	}
}

func (n *netBox) testPermissions(t *testing.T) {
	for _, c := range []struct{ token, id, options, want string }{
		{netboxtest.TokenV1, "sw1", withPorts, "192.0.2.9/31"},
		{token("nolog"), "sw1", withPorts, "192.0.2.9/31"},
		{token("noports"), "sw1", withPorts, "shows 1 of 4 interfaces"},
		{token("noports"), "sw1", withPorts + ", allow_hidden: true", "Management1"},
		{token("noaddresses"), "sw1", withPorts, "shows 0 of 4 addresses"},
		{token("noprefixes"), "sw1", "", "shows 0 of 3 prefixes"},
		{token("nobody"), "sw1", "", `403 Forbidden: "Invalid v2 token"`},
		{netboxtest.Token, "twin", "", "several devices of this name"},
		{netboxtest.Token, "null", "", "no device of this name"},
		{netboxtest.Token, "x&name=sw1", "", "no device of this name"},
	} {
		text, _ := newSite(t, n.extPillar(c.token, c.options)).goproxy("call", "--device", c.id, "pillar.items")
		if !strings.Contains(text, c.want) || strings.Contains(text, c.token) {
			t.Errorf("%+v: %s", c, text)
		}
	}
}

func (n *netBox) testFilters(t *testing.T) {
	for filters, want := range map[string]string{
		"role: leaf, site: ams, has_primary_ip: true":             `^ID.*\nsw1.*\nsw2.*\n$`,
		"name: [sw1, sw3], cf_pod: a, name__nic: lab":             `^ID.*\nsw1.*\nsw3.*\n$`,
		"q: stack, virtual_chassis_member: true, rack_id: 'null'": `^ID.*\nstack1.*\nstack2.*\n$`,
		"sight: ams":                   "filters:sight would be ignored",
		"has_primary: true":            "filters:has_primary would be ignored",
		"cf_pot: a":                    "filters:cf_pot would be ignored",
		"has_primary_ip: 'yes'":        "filters:has_primary_ip would be ignored",
		"cf_managed: maybe":            "filters:cf_managed would be ignored",
		"q: [sw1, sw2]":                "filters:q would be ignored",
		"site: nowhere":                "site: Select a valid choice",
		"role: leaf, cf_managed: true": "no device that matches",
	} {
		s := newSite(t, fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s, filters: {%s}}", n.url, netboxtest.Token, filters))
		if text, _ := s.goproxy("devices"); !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("%s: %s", filters, text)
		}
	}
}

// testFleet compiles the pillar of 1,000 switches, and holds two of them to Salt's.
func (n *netBox) testFleet(t *testing.T) {
	roster := fmt.Sprintf("roster: netbox\nnetbox: {url: '%s', token: %s, filters: {role: bulk}}\n", n.url, netboxtest.Token)
	s := newSite(t, roster+n.extPillar(netboxtest.Token, withPorts+", connected_devices: true"))
	s.write("salt/show.sls", "show: {test.nop: [digest: {{ pillar.netbox | json(sort_keys=False) | sha256 }}]}")
	n.requests.Store(0)
	began := time.Now()
	text, ok := s.goproxy("call", "--target", "*", "--out", "json", "state.show_low_sls", "show")
	requests := n.requests.Load()
	t.Logf("1,000 switches took %d requests and %.0f s", requests, time.Since(began).Seconds())
	if !ok || requests > 100 {
		t.Fatalf("%d requests: %.2000s", requests, text)
	}
	results := parse(t, text)
	if results.Len() != 1000 {
		t.Errorf("%d devices have answered", results.Len())
	}
	for _, id := range []string{"leaf0000", "leaf0777"} {
		n.requests.Store(0)
		theirs, err := value.FormatJSON(s.saltPillar(id).Get("netbox"), value.JSONStyle{ASCII: true})
		testkit.Must(t, err)
		t.Logf("salt-call took %d requests for %s", n.requests.Load(), id)
		if !strings.Contains(format(t, results.Get(id)), fmt.Sprintf("%x", sha256.Sum256([]byte(theirs)))) {
			t.Errorf("%s differs from Salt's", id)
		}
	}
}
