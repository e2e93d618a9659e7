package netconfig

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goproxy/internal/statedir"
)

func TestAJournalOfVersion1Opens(t *testing.T) {
	dir := statedir.Dir(t.TempDir())
	raw := `{"version":1,"data":{"open":{"session":"s","checkpoint":"c","before":"b","save":true},"last":{"after":"a","series":2}}}`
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
	if written, err := dir.Get("journal", "sw1:443"); string(written) != raw+"\n"+strings.Replace(raw, `"version":1`, `"version":2`, 1) {
		t.Errorf("an entry for a session is now written as %s (%v)", written, err)
	}
}
