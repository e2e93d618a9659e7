package netbox

import (
	"strings"
	"testing"

	"goproxy/internal/source/external"
	"goproxy/internal/source/netbox/netboxtest"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func anyID([]string) error { return nil }

func rosterConfig(settings string) string {
	return "roster: netbox\nnetbox: {url: '$URL/', token: $TOKEN, " + settings + "}\n"
}

func openRoster(t *testing.T, nb *netboxtest.Server, settings string) external.Roster {
	t.Helper()
	r, err := OpenRoster(t.Context(), newHost(t, nb, rosterConfig(settings)), anyID)
	testkit.Must(t, err)
	return r
}

func entryOf(t *testing.T, v external.RosterView, id string) (_ external.Entry, listed bool, a answer) {
	entry, listed, err := v.Entry(t.Context(), (&job{}).query(id, &a))
	a.err = err
	return entry, listed, a
}

func TestRosterFilters(t *testing.T) {
	nb := recorded(t)
	for filters, want := range map[string]string{
		"":                                "bare stack1 stack2 sw1 sw2 sw3 twin Twin",
		"site: ams, has_primary_ip: true": "sw1 sw2",
		"has_primary_ip: false, q: stack": "stack1 stack2",
		"name: [sw1, sw3], cf_pod: a":     "sw1 sw3",
		"sight: ams":                      "master:2: netbox:filters:sight would be ignored",
		"site: ams, has_primary: true":    "filters:has_primary would be ignored",
		"has_primary_ip: 'yes'":           "takes only true or false",
		"has_primary_ip: [true, false]":   "that it takes a list",
		"q: [sw1, sw2]":                   "that it takes a list",
		"site: nowhere":                   "site: Select a valid choice",
		"status: planned":                 "no device that matches",
		"site: ''":                        "is empty",
		"site: null":                      "is empty",
		"site: []":                        "is empty",
		"site: {slug: ams}":               "must be one value or a list",
		"limit: 5":                        "is no filter",
		"filter: leaves":                  "names a saved filter",
	} {
		var ids []string
		r, err := OpenRoster(t.Context(), newHost(t, nb, rosterConfig("filters: {"+filters+"}")), anyID)
		if err == nil {
			ids, err = r().IDs(t.Context(), external.Query{})
		}
		if err == nil && strings.Join(ids, " ") != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, %v", filters, ids, err)
		}
	}
	_, _, a := entryOf(t, openRoster(t, nb, "filters: {sight: ams}")(), "sw1")
	wantError(t, a.err, "would be ignored")
}

func TestRosterEntries(t *testing.T) {
	nb := recorded(t)
	for _, filters := range []string{"site: ams", "name: [sw1, sw2]"} {
		v := openRoster(t, nb, "optional_ids: [control], filters: {"+filters+"}")()
		entry, listed, a := entryOf(t, v, "sw1")
		grains := value.Repr(entry.Grains)
		if !listed || a.err != nil || entry.Login.Get("host") != "127.0.0.1" || entry.Proxy != nil ||
			!strings.HasPrefix(grains, "{'netbox': {'id': 1, 'display_url'") || strings.Contains(grains, "'url'") {
			t.Errorf("%s: %s, %+v", filters, grains, a)
		}
		for id, want := range map[string]string{"sw3": "that matches netbox:filters", "SW1": `did you mean "sw1"`} {
			_, _, a := entryOf(t, v, id)
			wantError(t, a.err, want)
		}
		if _, listed, a := entryOf(t, v, "control"); listed || a.err != nil {
			t.Errorf("%s: %+v", filters, a)
		}
	}
	_, _, a := entryOf(t, openRoster(t, nb, "")(), "twin")
	wantError(t, a.err, "several devices")
}

func TestRosterFollowsNetBox(t *testing.T) {
	t.Parallel()
	nb := netboxtest.New(t, netboxtest.Options{})
	nb.AddSwitch(netboxtest.Switch{Name: "sw1", Address: "127.0.0.1/8"})
	h := newHost(t, nb, rosterConfig("update_interval: 5")+pillarConfig(recordsAlone))
	r, err := OpenRoster(t.Context(), h, anyID)
	testkit.Must(t, err)
	p, err := openFirstPillar(t, h)
	if testkit.Must(t, err); len(h.Feeds()) != 1 || h.Feeds()[0].Interval.Seconds() != 5 {
		t.Fatalf("the feeds are %+v", h.Feeds())
	}
	list := func(want string, wantStale bool) external.RosterView {
		t.Helper()
		v, isStale := r(), false
		ids, err := v.IDs(t.Context(), external.Query{Stale: func(error) { isStale = true }})
		if strings.Join(ids, " ") != want || err != nil || isStale != wantStale {
			t.Errorf("%v, %v, stale: %v", ids, err, isStale)
		}
		return v
	}
	entryOf(t, list("sw1", false), "sw1")
	newJob(t, p).want("sw1", "name", "sw1")
	wantRequests(t, nb, "/object-changes /devices /object-changes")

	nb.AddSwitch(netboxtest.Switch{Name: "sw2"})
	list("sw1 sw2", false)
	nb.SetDown(true)
	if entry, listed, a := entryOf(t, list("sw1 sw2", true), "sw1"); !listed || a.stale == nil || entry.Login.Get("host") != "127.0.0.1" {
		t.Errorf("%+v", a)
	}
}
