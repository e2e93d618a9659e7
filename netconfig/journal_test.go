package netconfig

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/statedir"
	"goproxy/internal/testkit"
)

func TestAJournalOfTheFirstReleaseOpens(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	raw := `{"version":2,"data":{"open":{"session":"s","checkpoint":"c","before":"b","save":true},"last":{"after":"a","series":2}}}`
	if err := dir.Put("journal", "sw1:443", []byte(raw)); err != nil {
		t.Fatal(err)
	}
	record := openJournal(dir, "sw1:443", "")
	got, _, err := record.Read()
	want := journal{Open: &entry{Session: "s", Checkpoint: "c", Before: "b", Save: true}, Last: &entry{After: "a", Series: 2}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(entry{})); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if err := record.Write(got); err != nil {
		t.Fatal(err)
	}
	if written, err := dir.Get("journal", "sw1:443"); string(written) != raw+"\n"+raw {
		t.Errorf("an entry for a session is now written as %s (%v)", written, err)
	}
}

// A damaged journal is passed over, which must not happen to one that may tell of an open change.
func TestAJournalOfVersion1IsRefused(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	testkit.Must(t, dir.Put("journal", "sw1:443", []byte(`{"version":1,"data":{"open":{"session":"s"}}}`)))
	_, found, err := openJournal(dir, "sw1:443", "").Read()
	if found || err == nil || errors.Is(err, statedir.ErrDamaged) || !strings.Contains(err.Error(), dir.Place("journal", "sw1:443")+" was written by a goproxy from before") {
		t.Errorf("got %t, %v", found, err)
	}
}
