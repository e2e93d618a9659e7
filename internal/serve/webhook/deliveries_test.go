package webhook

import (
	"net/http"
	"testing"

	"goproxy/internal/job"
	"goproxy/proxy"
)

func TestWhatCountsAsARepeat(t *testing.T) {
	signed, other := &Hook{secret: "s"}, &Hook{secret: "s", spec: job.Spec{Request: proxy.Request{User: "hook:other"}}}
	withToken := &Hook{token: "t"}
	key := func(h *Hook, id, body string) string {
		return h.Key(http.Header{"Idempotency-Key": {id}}, []byte(body))
	}
	for name, holds := range map[string]bool{
		"a signed body is a repeat under any id": key(signed, "1", "a") == key(signed, "2", "a") && key(signed, "", "a") == key(signed, "1", "a"),
		"another signed body is new":             key(signed, "1", "a") != key(signed, "1", "b"),
		"another hook's delivery is new":         key(signed, "1", "a") != key(other, "1", "a"),
		"with a token, another id is new":        key(withToken, "1", "a") != key(withToken, "2", "a"),
		"with a token, another body is new":      key(withToken, "1", "a") != key(withToken, "1", "b"),
		"with a token and no id, all are new":    key(withToken, "", "a") == "",
	} {
		if !holds {
			t.Error("it is not so that", name)
		}
	}
}
