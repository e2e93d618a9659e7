//go:build interop

package cluster

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"goproxy/internal/lab"
	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
	"goproxy/netconfig"
)

// A ledger is what was asked for, and what the switches did.
type ledger struct {
	mu      sync.Mutex
	jobs    []*job
	commits map[string][]commit // by device, in order
	epochs  map[string]uint64   // the highest that a device is known to have had
}

// A job is one submission. Only its submitter touches it until the load has stopped.
type job struct {
	number   int
	devices  []string
	accepted bool
	// An API tells the jid. That of a command is a time between these two.
	jid          string
	began, ended time.Time
}

type commit struct {
	session string
	job     int
	epoch   uint64
	// known is the device's highest epoch at that moment.
	known uint64
}

func (l *ledger) watch(switches *lab.Lab) {
	l.commits, l.epochs = map[string][]commit{}, map[string]uint64{}
	epochIn, jobIn := regexp.MustCompile(`^goproxy-[^-_]+_(\d+)-`), regexp.MustCompile(`description job (\d+) at`)
	for _, id := range switches.IDs() {
		switches.Switch(id).WatchCommits(func(session, running string) {
			l.mu.Lock()
			defer l.mu.Unlock()
			c := commit{session: session, job: numberIn(jobIn, running), epoch: uint64(numberIn(epochIn, session)), known: l.epochs[id]}
			l.commits[id], l.epochs[id] = append(l.commits[id], c), max(c.known, c.epoch)
		})
	}
}

// numberIn returns 0 if there is none, which is no job's number and no epoch.
func numberIn(pattern *regexp.Regexp, text string) (n int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

func (l *ledger) sawOwners(o owners) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, device := range o {
		l.epochs[id] = max(l.epochs[id], device.Epoch)
	}
}

func (l *ledger) newJob(devices []string) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	j := &job{number: len(l.jobs) + 1, devices: devices}
	l.jobs = append(l.jobs, j)
	return j
}

func (l *ledger) committed(id string, number int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.commits[id], func(c commit) bool { return c.job == number })
}

// checkCommits requires that each commit so far was one job's first on its switch, and made by the owner.
func (l *ledger) checkCommits(t *testing.T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, commits := range l.commits {
		seen := map[int]bool{}
		for _, c := range commits {
			switch {
			case c.job == 0 || c.epoch == 0 || !slices.Contains(l.jobs[c.job-1].devices, id):
				t.Errorf("%s: nobody asked for the commit %+v", id, c)
			case seen[c.job]:
				t.Errorf("%s: job %d was committed again, in %s", id, c.job, c.session)
			case c.epoch < c.known:
				t.Errorf("%s: a former owner committed %s in epoch %d", id, c.session, c.known)
			}
			seen[c.job] = true
		}
	}
}

// A listedJob is an entry of "goproxy jobs".
type listedJob struct {
	JID, Function string
	Outcomes      map[string]int
}

func (j *job) is(listed listedJob) bool {
	return listed.JID == j.jid || listed.Function == "state.apply" && netconfig.NewID(j.began) <= listed.JID && listed.JID <= netconfig.NewID(j.ended)
}

// checkResults requires that each accepted job has a result for each device, and that the switch bears it out.
func (s *site) checkResults(t *testing.T) {
	var history []listedJob
	testkit.Must(t, harness.Await(s.ctx, func() error {
		history = nil
		if err := s.goproxy(&history, "jobs", "--limit", "100000"); err != nil {
			return err
		}
		for _, listed := range history {
			if listed.Outcomes["queued"]+listed.Outcomes["running"] > 0 {
				return fmt.Errorf("a job has not ended: %+v", listed)
			}
		}
		return nil
	}))
	accepted, totals := 0, map[string]int{}
	for _, j := range s.ledger.jobs {
		if !j.accepted {
			continue
		}
		accepted++
		i := slices.IndexFunc(history, j.is)
		if i < 0 {
			t.Errorf("job %d (%s) was accepted, and is not in the history", j.number, j.jid)
			continue
		}
		runs := 0
		for outcome, count := range history[i].Outcomes {
			runs, totals[outcome] = runs+count, totals[outcome]+count
			s.checkOutcome(t, j, history[i], outcome)
		}
		if runs != len(j.devices) {
			t.Errorf("job %d has %d results for %d devices", j.number, runs, len(j.devices))
		}
	}
	t.Logf("%d of %d jobs were accepted; their runs: %v", accepted, len(s.ledger.jobs), totals)
}

// checkOutcome compares a job's runs of one outcome with the switches' commits.
func (s *site) checkOutcome(t *testing.T, j *job, listed listedJob, outcome string) {
	results := map[string]json.RawMessage{}
	if outcome == "changed" && len(listed.Outcomes) == 1 { // Most are, and need no command.
		for _, id := range j.devices {
			results[id] = nil
		}
	} else {
		testkit.Must(t, s.goproxy(&results, "jobs", listed.JID, "--outcome", outcome))
	}
	for id, result := range results {
		isUnknown := outcome == "interrupted" && strings.Contains(string(result), "the outcome is unknown")
		if committed := s.ledger.committed(id, j.number); outcome == "ok" || !isUnknown && committed != (outcome == "changed") {
			t.Errorf("%s: job %s is %s, and committed is %t: %s", id, listed.JID, outcome, committed, result)
		}
	}
}
