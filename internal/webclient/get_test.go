package webclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestGetGivesAWholeReplyOrAnError(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		serve    func(w http.ResponseWriter, r *http.Request, attempt int32)
		want     string
		requests int32
	}{
		"busy once": {func(w http.ResponseWriter, _ *http.Request, attempt int32) {
			if attempt == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, "whole")
		}, "whole", 2},
		"refused": {func(w http.ResponseWriter, _ *http.Request, _ int32) { http.Error(w, "hunter2", http.StatusForbidden) }, "answered 403", 1},
		"busy for long": {func(w http.ResponseWriter, _ *http.Request, _ int32) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, "answered 429", 1},
		"cut short": {func(w http.ResponseWriter, _ *http.Request, _ int32) {
			w.Header().Set("Content-Length", "9")
			fmt.Fprint(w, "part")
		}, "cut short", Retries + 1},
		"too large": {func(w http.ResponseWriter, _ *http.Request, _ int32) { fmt.Fprint(w, strings.Repeat("x", 1<<16)) }, "the limit is 10 bytes", 1},
		"hung":      {func(_ http.ResponseWriter, r *http.Request, _ int32) { <-r.Context().Done() }, "Timeout", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.serve(w, r, requests.Add(1)) }))
			defer server.Close()
			reply, err := Get(t.Context(), New(Options{Timeout: 3 * time.Second}), server.URL+"?token=hunter2", nil, 10)
			got := string(reply.Body)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") || requests.Load() != c.requests {
				t.Errorf("got %q after %d requests, want %q after %d", got, requests.Load(), c.want, c.requests)
			}
		})
	}
}
