package parallel

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestMapKeepsTheOrderAndTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ends := Map([]time.Duration{3, 1, 1, 2}, 2, func(takes time.Duration) time.Duration {
			time.Sleep(takes)
			return time.Since(began)
		})
		if want := []time.Duration{3, 1, 2, 4}; !slices.Equal(ends, want) {
			t.Errorf("got %v, want %v", ends, want)
		}
	})
}
