package cluster

import (
	"encoding/json"
	"os"
	"testing"

	"goproxy/internal/job"
	"goproxy/proxy"
	"goproxy/value"
)

// testdata/format1.json is the buckets of a cluster of the first release, with one job that has ended and one task that waits.
func TestTheValuesOfTheFirstReleaseOpen(t *testing.T) {
	const ended, waiting = "20270101075908146555", "20270101075908215960"
	cfg, ctx := startNATS(t), t.Context()
	text, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	var stored map[string]map[string][]byte
	must(t, json.Unmarshal(text, &stored))
	creator := join(t, cfg)
	for name, b := range map[string]*bucket{"state": creator.state, "history": creator.history, "tasks": creator.tasks} {
		for key, sealed := range stored[name] {
			_, err := b.kv.Put(ctx, key, sealed)
			must(t, err)
		}
	}

	in := join(t, cfg)
	if l := own(t, in); l == nil || l.latest.JID != ended || l.latest.Outcome != job.OK {
		t.Errorf("the lease is %+v", l)
	}
	if runs, err := in.Runs(ctx, job.Filter{JID: ended}); err != nil || len(runs) != 1 || runs[0].Return != "hello" || runs[0].Function != "test.echo" {
		t.Errorf("the ended job has %+v, %v", runs, err)
	}
	if jobs, err := in.Jobs(ctx, job.Filter{}); err != nil || len(jobs) != 2 || jobs[0].Outcomes[job.Queued] != 1 {
		t.Errorf("the jobs are %+v, %v", jobs, err)
	}
	var posted task
	_, err = in.tasks.get(ctx, taskKey(waiting, "sw1"), &posted)
	must(t, err)
	if part := posted.Decode(); part.Function != "test.arg" || part.Mode != proxy.DryRun || part.User != "root" ||
		len(part.Args.Positional) != 1 || value.Repr(part.Args.Keywords) != "{'vlan': 20}" {
		t.Errorf("the task is %+v", part)
	}
}
