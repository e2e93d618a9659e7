package cluster

import "testing"

func TestWhatAStartingInstanceMakesOfTheOthers(t *testing.T) {
	resigned := member{Tenure: "r", Leaving: true, Ended: true}
	for name, c := range map[string]struct {
		others []member
		want   verdict
	}{
		"nobody":                      {nil, fleetUnheard},
		"one that was lost":           {[]member{{Tenure: "a", Ended: true}}, fleetUnheard},
		"one that was stopped":        {[]member{resigned}, fleetStopped},
		"one that starts too":         {[]member{resigned, {Tenure: "a", Starting: true}}, fleetStopped},
		"one that has just counted":   {[]member{resigned, {Tenure: "counter", Starting: true}}, fleetRuns},
		"one that counted, and ended": {[]member{{Tenure: "counter", Leaving: true, Ended: true}}, fleetStopped},
		"one that runs":               {[]member{resigned, {Tenure: "a"}}, fleetRuns},
		"one that is leaving":         {[]member{resigned, {Tenure: "a", Leaving: true}}, fleetRuns},
	} {
		seen := map[string]sighting{"self": {member: member{Tenure: "self", Starting: true}, revision: 1}, "expired": {}}
		for _, m := range c.others {
			seen[m.Tenure] = sighting{member: m, revision: 1}
		}
		if got := (fleetStart{Count: 1, Tenure: "counter"}).judge(seen, 2); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestOneThatStopsAfterTheNextHasJoinedWasRunning(t *testing.T) {
	const joined = 5
	for name, c := range map[string]struct {
		other member
		want  verdict
	}{
		"it ran":          {member{Tenure: "a", Leaving: true, Ended: true}, fleetRuns},
		"it had counted":  {member{Tenure: "counter", Leaving: true, Starting: true, Ended: true}, fleetRuns},
		"it was starting": {member{Tenure: "a", Leaving: true, Starting: true, Ended: true}, fleetStopped},
	} {
		seen := map[string]sighting{c.other.Tenure: {member: c.other, revision: joined + 1}}
		if got := (fleetStart{Count: 1, Tenure: "counter"}).judge(seen, joined); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
