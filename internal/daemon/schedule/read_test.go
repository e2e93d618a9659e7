package schedule

import (
	"fmt"
	"strings"
	"testing"

	"goproxy/internal/salt/salttest"
)

func TestCheckRefuses(t *testing.T) {
	for entry, want := range map[string]string{
		"secnds: 1":                             "secnds: there is no such key; did you mean 'seconds'?",
		"days: 1, until: '2030-01-01'":          "until: goproxy does not support this",
		"days: 1, range: {start: 8am}":          "range: goproxy does not support this",
		"run_on_start: true":                    "needs cron, when, once, or an interval",
		"days: 99999999":                        "needs cron, when, once, or an interval",
		"hours: 0.5":                            "hours: must be a whole number",
		"days: 1, cron: '* * * * *'":            "cron: cannot be given together with an interval",
		"when: 5pm, cron: '* * * * *'":          "when: cannot be given together with cron",
		"cron: '0 0 30 2 *'":                    "that day never comes",
		"cron: '* * * * * *'":                   "5 fields",
		"cron: '@every 1h'":                     "for an interval, use",
		"when: 17:00":                           "when: must be text, in quotes",
		"when: tea time":                        "write it as '5:00pm'",
		"once: tomorrow":                        "must be a local time in the format",
		"days: 1, enabled: 'false'":             "enabled: must be true or false",
		"days: 1, splay: {start: 9, end: 2}":    "splay: end: must be a whole number from 9",
		"days: 1, args: x":                      "args: must be a list",
		"days: 1, kwargs: {tset: 1}":            "the arguments are (what=None)",
		"days: 1, kwargs: {}, job_kwargs: {}":   "job_kwargs: cannot be given together with kwargs",
		"days: 1, returner: [mysql]":            "the returner 'mysql' is not available",
		"days: 1, maxrunning: 0, dry_run: true": "maxrunning: must be a whole number from 1",
	} {
		s := newSite(t, salttest.Files{"goproxy.yml": "\nschedule: {j: {function: m.count, " + entry + "}}"})
		got := fmt.Sprint(CheckConfig(s.rt.Table(), s.rt.Snapshot().Config()))
		if !strings.HasPrefix(got, "goproxy.yml:2: schedule 'j': ") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}
