package webhook

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
)

// Key returns what a delivery has in common with its repeats, or "" if they cannot be told.
// A signature covers only the body, so a signed hook goes by nothing else.
func (h *Hook) Key(header http.Header, body []byte) string {
	var id string
	if h.secret == "" {
		id = cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"), header.Get("X-Gitea-Delivery"), header.Get("X-Gitlab-Event-UUID"))
		if id == "" {
			return ""
		}
	}
	// With the body, since GitLab gives one id to all the events that follow from another.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", h.spec.User, id, body)))
}
