package daemon

import (
	"fmt"
	"testing"

	"goproxy/internal/queue"
)

func TestOnlyTheLatestKeysAreRemembered(t *testing.T) {
	dir := t.TempDir()
	r := &repeats{store: queue.InFolder(dir, dir), keep: 10}
	for n := range 12 {
		if _, err := r.remember(fmt.Sprint("key", 99-n), fmt.Sprint(100+n)); err != nil {
			t.Fatal(err)
		}
		r.prune(t.Context())
	}
	for key, want := range map[string]string{"key98": "new", "key97": "102", "key88": "111"} {
		if first, err := r.remember(key, "new"); first != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", key, first, err, want)
		}
	}
}
