package statedir

import (
	"slices"
	"strings"
	"testing"
)

func TestAnyKeyHasAFile(t *testing.T) {
	dir := Dir(t.TempDir())
	keys := []string{"sw1", "../sw1", "a=/b", strings.Repeat("a", 250), strings.Repeat("a", 251), strings.Repeat("a", 253), strings.Repeat("é", 126)}
	for _, key := range keys {
		if err := dir.Put("grains", key, []byte(key)); err != nil {
			t.Fatal(err)
		}
	}
	for _, key := range keys {
		if raw, err := dir.Get("grains", key); string(raw) != key {
			t.Errorf("%q gives %q and the error %v", key, raw, err)
		}
	}
	listed, err := dir.Keys("grains")
	if slices.Sort(listed); err != nil || !slices.Equal(listed, slices.Sorted(slices.Values(keys))) {
		t.Errorf("got the keys %q and the error %v", listed, err)
	}
}
