package netbox

import (
	"errors"
	"testing"

	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

const recordsAlone = "site_details: false, site_prefixes: false"

func TestFollowsTheChangeLog(t *testing.T) {
	nb := recorded(t)
	p, feed := openPillar(t, nb, recordsAlone)
	p()
	wantRequests(t, nb, "")
	newJob(t, p).want("sw1", "serial", "")
	wantRequests(t, nb, "/object-changes /devices")

	revision := feed.Status().Revision
	check := func(serial string, hasChanged bool) {
		t.Helper()
		testkit.Must(t, feed.Fetch(t.Context()))
		newJob(t, p).want("sw1", "serial", serial)
		wantRequests(t, nb, map[bool]string{false: "/object-changes /object-changes", true: "/object-changes /object-changes /devices"}[hasChanged])
		if now := feed.Status().Revision; (now != revision) != hasChanged {
			t.Errorf("the revision went from %q to %q", revision, now)
		}
		revision = feed.Status().Revision
	}
	check("", false)
	nb.Log("extras.journalentry")
	check("", false)
	nb.Set(netboxtest.Devices, 1, "serial", "logged")
	nb.Log("extras.journalentry")
	check("logged", true)
	nb.SetUnlogged(netboxtest.Devices, 1, "serial", "late")
	nb.LogLate("dcim.device")
	check("late", true)
	nb.Set(netboxtest.Devices, 1, "serial", "buried")
	for range 30 {
		nb.Log("extras.journalentry")
	}
	nb.TakeRequests()
	newJob(t, p).want("sw1", "serial", "buried")
}

func TestFreshWithoutTheChangeLog(t *testing.T) {
	t.Parallel()
	for options, prepare := range map[string]func(*netboxtest.Server){
		"devices: true":       func(nb *netboxtest.Server) { nb.Deny(netboxtest.Changes) },
		"interfaces: false":   func(nb *netboxtest.Server) { nb.Hide(netboxtest.Changes, func(*value.Dict) bool { return true }) },
		"refetch_interval: 0": func(*netboxtest.Server) {},
	} {
		nb := netboxtest.New(t, netboxtest.Options{Recorded: true})
		prepare(nb)
		p, feed := openPillar(t, nb, options)
		newJob(t, p).want("sw1", "serial", "")
		before := feed.Status().Revision
		nb.SetUnlogged(netboxtest.Devices, 1, "serial", "new")
		newJob(t, p).want("sw1", "serial", "new")
		if status := feed.Status(); status.Err != nil || status.Revision == before {
			t.Errorf("%s: %+v", options, status)
		}
	}
}

func TestOutage(t *testing.T) {
	nb := recorded(t)
	p, feed := openPillar(t, nb, "optional_ids: [control]")
	first := newJob(t, p, "sw1", "sw2", "sw3", "control")
	for _, id := range first.expected {
		testkit.Must(t, first.read(id).err)
	}
	// The cache is dropped for these edits. Only the address has been seen when NetBox goes down.
	nb.Set(netboxtest.Devices, 1, "primary_ip", value.NewDict("address", "127.0.0.7/8"))
	nb.Delete(netboxtest.Devices, 3)
	addresses := newJob(t, p)
	addresses.loginOnly = true
	addresses.want("sw1", "name", "sw1")
	wantError(t, addresses.read("sw3").err, "no device of this name")
	nb.SetDown(true)
	wantError(t, feed.Fetch(t.Context()), "502")
	nb.TakeRequests()

	j := newJob(t, p)
	if a := j.read("sw1"); a.err != nil || a.stale == nil || a.login.Get("host") != "127.0.0.7" || a.at("site:prefixes:0:prefix") != "198.51.100.0/24" {
		t.Errorf("%+v", a)
	}
	wantRequests(t, nb, "/") // and no retries
	if a := j.read("control"); a.err != nil || a.stale == nil {
		t.Errorf("%+v", a)
	}
	for _, id := range []string{"sw3", "bare"} {
		if a := j.read(id); a.err == nil || errors.Is(a.err, ErrUnknown) || a.pillar != nil {
			t.Errorf("%s: %+v", id, a)
		}
	}

	nb.SetDown(false)
	newJob(t, p).want("sw2", "name", "sw2")
	testkit.Must(t, feed.Status().Err)
}
