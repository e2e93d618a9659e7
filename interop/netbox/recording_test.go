//go:build interop

package netbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

const recordedFile = "../../internal/source/netbox/netboxtest/recorded.json"

// ofSample is a filter for the devices that seed.py makes first, before the 1,000.
const ofSample = "device_id=1&device_id=2&device_id=3&device_id=4&device_id=5&device_id=6&device_id=7&device_id=8"

// testRecording holds netboxtest's answers to the real ones. Times differ from run to run, so it compares the ids of objects.
func (n *netBox) testRecording(t *testing.T) {
	if *record {
		n.recordObjects(t)
		t.Skip("run again to test the new recording")
	}
	imitation := netboxtest.New(t, netboxtest.Options{Recorded: true})
	outline := func(origin, token, path string) string {
		status, text, err := send(t.Context(), http.MethodGet, origin+"/api/"+path, token, "")
		if testkit.Must(t, err); !strings.HasPrefix(text, "{") {
			return fmt.Sprint(status)
		}
		body := parse(t, text)
		if status != http.StatusOK {
			return fmt.Sprint(status, slices.Sorted(slices.Values(value.Strs(body.Keys()))), body.Get("detail"))
		}
		ids := value.Map(value.Members(body.Get("results")), func(row any) any { return row.(*value.Dict).Get("id") })
		return fmt.Sprint(body.Get("count"), body.Get("next") != nil, body.Get("previous") != nil, ids)
	}
	for _, path := range []string{
		"dcim/devices/?role=leaf", "dcim/devices/?role=leaf&limit=3&offset=2", "dcim/devices/?role=leaf&limit=0", "dcim/devices/?role=leaf&offset=99",
		"dcim/devices/?name=SW1&name=twin", "dcim/devices/?role=leaf&name=", "dcim/devices/?role=leaf&sight=ams", "dcim/devices/?site=nowhere",
		"dcim/devices/?role=leaf&has_primary_ip=true", "dcim/devices/?role=leaf&has_primary_ip=yes", "dcim/devices/?q=sw1&q=sw2",
		"dcim/devices/?name=%00&site=%00&status=%00&q=%00&cf_pod=%00&sight=%00&has_primary_ip=%00", "dcim/devices/?q=%00&q=sw2",
		"dcim/devices/?name=" + strings.Repeat("x", 4100), "dcim/devices?name=sw1", "extras/object-changes/",
		"dcim/interfaces/?" + ofSample, "ipam/ip-addresses/?" + ofSample, "ipam/ip-addresses/?device_id=7", "ipam/ip-addresses/?virtual_machine_id=1",
		"virtualization/interfaces/?virtual_machine_id=1", "virtualization/virtual-machines/?name=VM1",
		"ipam/prefixes/?site_id=1", "ipam/prefixes/?site_id=1&site_id=2", "dcim/sites/?id=2&id=999", "dcim/locations/?id=1",
	} {
		if theirs, ours := outline(n.direct, netboxtest.Token, path), outline(imitation.URL, netboxtest.Token, path); theirs != ours {
			t.Errorf("%.200s\n    NetBox: %s\nnetboxtest: %s", path, theirs, ours)
		}
	}
	for _, token := range []string{netboxtest.TokenV1, "wrong", "nbt_wrong.wrong"} {
		for _, path := range []string{"", "dcim/sites/?id=1"} {
			if theirs, ours := outline(n.direct, token, path), outline(imitation.URL, token, path); theirs != ours {
				t.Errorf("%s with %s\n    NetBox: %s\nnetboxtest: %s", path, token, theirs, ours)
			}
		}
	}
	if capped := n.admin(t, http.MethodGet, "dcim/interfaces/?limit=5000&fields=id", ""); len(value.Members(capped.Get("results"))) != 1000 {
		t.Error("a page does not end at 1,000 rows")
	}
}

// recordObjects writes an object a line.
func (n *netBox) recordObjects(t *testing.T) {
	var tables []string
	for _, paths := range [][]string{
		{"dcim/devices/?role=leaf"}, {"dcim/interfaces/?" + ofSample}, {"dcim/sites/?id=1&id=2"}, {"dcim/locations/?"},
		{"ipam/ip-addresses/?" + ofSample, "ipam/ip-addresses/?virtual_machine_id=1"}, {"ipam/prefixes/?site_id=1&site_id=2"},
		{"virtualization/virtual-machines/?"}, {"virtualization/interfaces/?"},
	} {
		var rows []string
		for _, path := range paths {
			for _, row := range value.Members(n.admin(t, http.MethodGet, path, "").Get("results")) {
				rows = append(rows, format(t, row))
			}
		}
		endpoint, _, _ := strings.Cut(paths[0], "/?")
		tables = append(tables, fmt.Sprintf("%q: [\n%s\n]", endpoint, strings.Join(rows, ",\n")))
	}
	testkit.WriteFile(t, recordedFile, "{\n"+strings.Join(tables, ",\n")+"\n}\n")
}
