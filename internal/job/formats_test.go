package job

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"goproxy/proxy"
	"goproxy/value"
)

func TestTheHistoryOfTheFirstReleaseOpens(t *testing.T) {
	packed, err := os.Open("testdata/format1.db.gz")
	must(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	must(t, err)
	file, err := io.ReadAll(unpacked)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "jobs.db"), file, 0o600))
	store := NewStore(dir, 0)
	defer store.Close()

	records, err := store.Jobs(t.Context(), Filter{})
	if err != nil || len(records) != 2 || records[0].Function != "net.facts" || records[0].Outcomes[Failed] != 1 {
		t.Fatalf("the jobs are %+v, %v", records, err)
	}
	runs, err := store.Runs(t.Context(), Filter{JID: records[1].JID})
	if err != nil || len(runs) != 1 || runs[0].Device != "sw1" || runs[0].Return != "hello" {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
	must(t, store.Accept(t.Context(), Record{JID: "1", Function: "test.ping"}, []string{"sw1"}))
}

// The webhook queue and a cluster's tasks hold this form, so its keys must stay.
func TestTheStoredFormOfASpec(t *testing.T) {
	batch, _ := ParseBatch("25%")
	spec := Spec{
		Request: proxy.Request{Function: "f", Args: value.Args{Positional: []any{1}}, Mode: proxy.DryRun, User: "hook:push"},
		Target:  Target{Expr: "*"}, Strategy: Strategy{Parallel: 2, Batch: batch, MaxFailures: 3, Canary: 1, Pause: 5, NeverTogether: []string{"pair"}},
	}
	encoded, err := spec.Encode()
	must(t, err)
	args, _ := json.Marshal(encoded.PackedArgs)
	want := `{"parallel":2,"batch":"25%","max_failures":3,"canary":1,"pause":5,"never_together":["pair"],` +
		`"function":"f","user":"hook:push","args":` + string(args) + `,"test":true}`
	if got, err := json.Marshal(encoded); string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	var read Encoded
	must(t, json.Unmarshal([]byte(want), &read))
	if got := read.Decode(); got.Batch != batch || got.Mode != proxy.DryRun || got.Args.Positional[0] != 1 || !got.IsEmpty() {
		t.Errorf("it reads as %+v", got)
	}
}
