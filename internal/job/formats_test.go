package job

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"

	"goproxy/proxy"
	"goproxy/value"
)

// unpack returns a state folder with a history that a release has written.
func unpack(t *testing.T, fixture string) string {
	t.Helper()
	packed, err := os.Open(fixture)
	must(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	must(t, err)
	file, err := io.ReadAll(unpacked)
	must(t, err)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "jobs.db"), file, 0o600))
	return dir
}

func TestTheHistoryOfTheFirstReleaseOpens(t *testing.T) {
	store := NewStore(unpack(t, "testdata/format1.db.gz"), 0)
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

func TestAHistoryWithoutRemarksGainsThem(t *testing.T) {
	dir := unpack(t, "testdata/without-remarks.db.gz")
	// The release that wrote it has it open all the while, and uses these statements.
	older, err := driver.Open("file:" + filepath.Join(dir, "jobs.db") + "?_pragma=busy_timeout(30000)")
	must(t, err)
	defer older.Close()
	insert, err := older.Prepare("INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?)")
	must(t, err)
	defer insert.Close()

	var starting sync.WaitGroup
	for _, jid := range []string{"1", "2", "3", "4"} {
		starting.Go(func() {
			store := NewStore(dir, 0)
			defer store.Close()
			if err := store.Accept(t.Context(), Record{JID: jid, User: "bob", Target: "sw*", Comment: "CHG-" + jid}, []string{"sw1"}); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	store := NewStore(dir, 0)
	defer store.Close()
	old, err := store.Jobs(t.Context(), Filter{User: "ada"})
	if err != nil || len(old) != 2 || old[1].Function != "test.echo" || value.Repr(value.ListOf(old[1].Args.Positional)) != "['hello']" || old[1].Outcomes[OK] != 2 {
		t.Errorf("the old jobs are %+v, %v", old, err)
	}
	if added, err := store.Jobs(t.Context(), Filter{User: "bob"}); err != nil || len(added) != 4 || added[0].Comment != "CHG-4" || added[0].Target != "sw*" {
		t.Errorf("the new jobs are %+v, %v", added, err)
	}

	_, err = insert.Exec("5", "test.ping", "ada", "")
	must(t, err)
	_, err = older.Exec("DELETE FROM jobs WHERE jid = ?", "1")
	must(t, err)
	var version, remarks int
	must(t, older.QueryRow("SELECT user_version, (SELECT count(*) FROM remarks) FROM pragma_user_version").Scan(&version, &remarks))
	if version != 1 || remarks != 3 {
		t.Errorf("the older release finds format %d, and leaves %d remarks", version, remarks)
	}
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
