package statedir

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestALogGivesItsLastWholeWriteWhereverAnotherIsCut(t *testing.T) {
	dir, random := Dir(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	if err := On[string](dir, "kind", "key", 1).Write("from a record"); err != nil {
		t.Fatal(err)
	}
	log, want := LogOn[string](dir, "kind", "key", 1, 2), "from a record"
	for range 300 {
		got, found, err := log.Read()
		before, _ := dir.Get("kind", "key")
		if got != want || !found || err != nil || len(before) > 2*maxLog {
			t.Fatalf("got %q, %t, %v from %d bytes, want %q", got, found, err, len(before), want)
		}
		next := strings.Repeat("\"}\n", random.IntN(100))
		if err := log.WriteNoSync(next); err != nil {
			t.Fatal(err)
		}
		after, _ := dir.Get("kind", "key")
		if len(after) <= len(before) || random.IntN(3) > 0 {
			want = next
		} else if err := os.Truncate(dir.Place("kind", "key"), int64(len(before)+random.IntN(len(after)-len(before)))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestALogWithNoWholeLineIsDamaged(t *testing.T) {
	dir := Dir(t.TempDir())
	for _, raw := range []string{"", "\n", "{\"version\n\x00\x00"} {
		if err := dir.Put("kind", "key", []byte(raw)); err != nil {
			t.Fatal(err)
		}
		if _, _, err := LogOn[string](dir, "kind", "key", 1, 1).Read(); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gave %v", raw, err)
		}
	}
}

// fullDisk takes writes, and then finds no room for them.
type fullDisk struct{ *os.File }

func (fullDisk) Sync() error { return syscall.ENOSPC }

func TestAWriteThatFailedDoesNotCount(t *testing.T) {
	log := LogOn[string](Dir(t.TempDir()), "kind", "key", 1, 1)
	if err := log.Write("old"); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(log.record.Path(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	old, _ := log.record.encode("old")
	line, _ := log.record.encode("new")
	if err := appendLine(fullDisk{file}, int64(len(old)), line, true); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the write gave %v", err)
	}
	if got, _, err := log.Read(); got != "old" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
