package cluster

import "testing"

func TestWhatAStartingInstanceMakesOfTheOthers(t *testing.T) {
	resigned := member{Session: "r", Leaving: true, Ended: true}
	for name, c := range map[string]struct {
		others []member
		want   fleetState
	}{
		"nobody":                      {nil, fleetSilent},
		"one that was lost":           {[]member{{Session: "a", Ended: true}}, fleetSilent},
		"one that was stopped":        {[]member{resigned}, fleetStopped},
		"one that starts too":         {[]member{resigned, {Session: "a", Starting: true}}, fleetStopped},
		"one that has just counted":   {[]member{resigned, {Session: "counter", Starting: true}}, fleetRuns},
		"one that counted, and ended": {[]member{{Session: "counter", Leaving: true, Ended: true}}, fleetStopped},
		"one that runs":               {[]member{resigned, {Session: "a"}}, fleetRuns},
		"one that is leaving":         {[]member{resigned, {Session: "a", Leaving: true}}, fleetRuns},
	} {
		seen := map[string]observation{"self": {member: member{Session: "self", Starting: true}, revision: 1}, "expired": {}}
		for _, m := range c.others {
			seen[m.Session] = observation{member: m, revision: 1}
		}
		if got := (fleetStart{Count: 1, Session: "counter"}).classify(seen, 2); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestOneThatStopsAfterTheNextHasJoinedWasRunning(t *testing.T) {
	const joined = 5
	for name, c := range map[string]struct {
		other member
		want  fleetState
	}{
		"it ran":          {member{Session: "a", Leaving: true, Ended: true}, fleetRuns},
		"it had counted":  {member{Session: "counter", Leaving: true, Starting: true, Ended: true}, fleetRuns},
		"it was starting": {member{Session: "a", Leaving: true, Starting: true, Ended: true}, fleetStopped},
	} {
		seen := map[string]observation{c.other.Session: {member: c.other, revision: joined + 1}}
		if got := (fleetStart{Count: 1, Session: "counter"}).classify(seen, joined); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
