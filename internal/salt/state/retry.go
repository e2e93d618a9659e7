package state

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"goproxy/value"
)

// retry is a state's retry setting.
type retry struct {
	until           Outcome
	attempts        int
	interval, splay int // seconds
}

// parseRetry takes Salt's default for whatever is missing or of the wrong type.
func parseRetry(v any) retry {
	r := retry{until: Succeeded, attempts: 2, interval: 30}
	if v == false {
		r.attempts = 0
	}
	given, _ := v.(*value.Dict)
	if given.Get("until") == false {
		r.until = Failed
	}
	for key, field := range map[string]*int{"attempts": &r.attempts, "interval": &r.interval, "splay": &r.splay} {
		if n, ok := given.Get(key).(int); ok {
			*field = min(max(n, 0), math.MaxInt32)
		}
	}
	return r
}

// repeat calls attempt until its outcome is the wanted one, the attempts are
// used up, or ctx ends.
func (r retry) repeat(ctx context.Context, attempt func() Result) *report {
	var history strings.Builder
	for made := 1; ; made++ {
		result := attempt()
		if result.Outcome == r.until || result.NotMade || made >= r.attempts || !r.wait(ctx) {
			return &report{Result: result, attempts: history.String(), earlierCalls: made - 1}
		}
		fmt.Fprintf(&history, "Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			made, value.Str(result.Outcome.value()), result.Comment)
	}
}

// wait sleeps between two attempts, and reports whether to go on.
func (r retry) wait(ctx context.Context) bool {
	seconds := r.interval + rand.IntN(r.splay+1) //nolint:gosec // jitter needs no secrecy
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// notice is what a dry run adds to the comment instead of retrying.
func (r retry) notice() string {
	return fmt.Sprintf("  The state would be retried every %d seconds (with a splay of up to %d seconds) "+
		"a maximum of %d times or until a result of %s is returned", r.interval, r.splay, r.attempts, value.Str(r.until.value()))
}
