package lazy

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoSharesAFetchAndSoonForgetsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Cache[string, int]
		fetches, down := 0, errors.New("down")
		for _, c := range []struct {
			source, want error
			fetches      int
		}{{down, down, 1}, {nil, nil, 2}, {down, nil, 2}} {
			var askers sync.WaitGroup
			for range 50 {
				askers.Go(func() {
					got, err := m.Get(t.Context(), "key", func() (int, error) {
						time.Sleep(time.Minute)
						fetches++
						return fetches, c.source
					})
					if !errors.Is(err, c.want) || err == nil && got != c.fetches {
						t.Errorf("got %d, %v; want %+v", got, err, c)
					}
				})
			}
			if askers.Wait(); fetches != c.fetches {
				t.Errorf("%d fetches, want %d", fetches, c.fetches)
			}
			time.Sleep(failureTTL)
		}
	})
}

func TestMemoKeepsCancellationToTheCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Cache[string, int]
		ask := func(patience time.Duration, want error) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := m.Get(ctx, "key", func() (int, error) {
				time.Sleep(3 * time.Second)
				return 1, ctx.Err()
			})
			if !errors.Is(err, want) {
				t.Errorf("with %v to spare: got %v, want %v", patience, err, want)
			}
		}
		go ask(2*time.Second, context.DeadlineExceeded)
		synctest.Wait()
		go ask(time.Second, context.DeadlineExceeded)
		ask(time.Hour, nil)
	})
}
