package netbox

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"goproxy/internal/parallel"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/value"
)

func TestAThousandSwitches(t *testing.T) {
	t.Parallel()
	nb := netboxtest.New(t, netboxtest.Options{})
	names := addSwitches(nb, 1000, 54)
	p, _ := openPillar(t, nb, withPorts)
	j := newJob(t, p, names...)
	parallel.Each([]int{0, 17, 18, 500, 999}, 5, func(n int) {
		j.want(names[n], "interfaces:0:ip_addresses:0:address", fmt.Sprintf("127.1.%d.%d/8", n/250, n%250+1))
		j.want(names[n], "interfaces:53:name", "Ethernet54")
	})
	if requests := nb.TakeRequests(); len(requests) > 100 {
		t.Errorf("%d requests", len(requests))
	}
}

func TestOneDeviceFetchesItsOwn(t *testing.T) {
	nb := recorded(t)
	p, _ := openPillar(t, nb, withPorts)
	j := newJob(t, p, "sw3")
	j.fleet = []string{"sw1", "sw2", "sw3"}
	j.want("sw3", "name", "sw3")
	j.read("sw3").pillar.Get("netbox").(*value.Dict).Set("name", "the caller's")
	j.want("sw3", "name", "sw3")
	want := "dcim/devices/?limit=1000&name=sw3 dcim/sites/?id=2&limit=1000 ipam/prefixes/?limit=1000&site_id=2 " +
		"dcim/interfaces/?device_id=3&limit=1000 ipam/ip-addresses/?device_id=3&limit=1000"
	if got := strings.Join(nb.TakeRequests()[1:], " "); got != want {
		t.Error(got)
	}
}

func TestManySingleDevicesGoOverToBulk(t *testing.T) {
	t.Parallel()
	nb := netboxtest.New(t, netboxtest.Options{})
	names := addSwitches(nb, 100, 2)
	p, _ := openPillar(t, nb, withPorts)
	for _, loginOnly := range []bool{true, false} {
		j := newJob(t, p)
		j.fleet, j.loginOnly = names[:90], loginOnly
		parallel.Each(j.fleet, 32, func(id string) { j.want(id, "name", id) })
		requests := nb.TakeRequests()
		all := strings.Join(requests, " ")
		if len(requests) > 40 || strings.Contains(all, names[90]) || strings.Contains(all, "interfaces") == loginOnly {
			t.Errorf("with loginOnly %v, %d requests: %s", loginOnly, len(requests), all)
		}
	}
}

func TestAllWavesSeeOneState(t *testing.T) {
	nb := recorded(t)
	p, _ := openPillar(t, nb, withPorts)
	newJob(t, p).want("sw1", "name", "sw1")
	j := newJob(t, p, "sw1", "sw2")
	j.want("sw1", "serial", "")
	nb.Set(netboxtest.Devices, 1, "serial", "new")
	nb.Set(netboxtest.Devices, 2, "serial", "new")
	newJob(t, p).want("sw2", "serial", "new")
	j.want("sw1", "serial", "")
	j.want("sw2", "serial", "")
}

// TestShiftedPages edits a list at random between its pages. No row that was there throughout may be lost or doubled.
func TestShiftedPages(t *testing.T) {
	t.Parallel()
	random, failures := rand.New(rand.NewPCG(1, 2)), 0
	for range 30 {
		nb := netboxtest.New(t, netboxtest.Options{MaxPageSize: 2 + random.IntN(4)})
		var lasting []int
		for n := range 10 {
			lasting = append(lasting, nb.AddSwitch(netboxtest.Switch{Name: fmt.Sprint(n)}))
		}
		edits := random.IntN(7)
		nb.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if edits > 0 && r.URL.Query().Has("offset") {
				i := random.IntN(len(lasting))
				nb.Delete(netboxtest.Devices, lasting[i])
				if lasting, edits = slices.Delete(lasting, i, i+1), edits-1; random.IntN(3) > 0 { // which keeps the count
					nb.AddSwitch(netboxtest.Switch{Name: "added"})
				}
			}
			return false
		})
		rows, err := (&client{nb.URL + "/api/", netboxtest.Token, newHTTPClient(nil)}).list(t.Context(), netboxtest.Devices, nil)
		if err != nil {
			wantError(t, err, "kept changing")
			failures++
			continue
		}
		nb.Intercept(nil)
		if got := slices.DeleteFunc(value.Map(rows, rowID), func(id int) bool { return !slices.Contains(lasting, id) }); !slices.Equal(got, lasting) {
			t.Errorf("got %v, want %v", got, lasting)
		}
	}
	if failures == 0 || failures > 20 {
		t.Errorf("%d of 30 lists have failed", failures)
	}
}
