package webhook

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
)

// maxDeliveries is how many deliveries are remembered, at about 200 bytes each.
const maxDeliveries = 10_000

// Deliveries remembers the latest deliveries that have started a job, so that one
// which its sender repeats starts no second. It is safe for concurrent use.
type Deliveries struct {
	mu      sync.Mutex
	known   map[deliveryKey]*delivery
	started []deliveryKey // the oldest first
}

type deliveryKey [sha256.Size]byte

type delivery struct {
	decided chan struct{}
	jid     string // once it is decided; "" if it started no job
}

// Once calls start, which returns a job's id, unless this delivery to this hook has
// started a job before: it then returns that job's id. A delivery that has no id is
// never a repeat, and nor is one whose earlier attempts have failed.
func (d *Deliveries) Once(hook string, header http.Header, body []byte, start func() (string, error)) (jid string, isRepeat bool, err error) {
	id := cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"), header.Get("X-Gitea-Delivery"), header.Get("X-Gitlab-Event-UUID"))
	if id == "" {
		jid, err = start()
		return jid, false, err
	}
	// With the body, since GitLab gives one id to all the events that follow from another.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", hook, id, body))
	for {
		attempt, isOurs := d.claim(key)
		if isOurs {
			defer d.decide(key, attempt)
			attempt.jid, err = start()
			return attempt.jid, false, err
		}
		if <-attempt.decided; attempt.jid != "" {
			return attempt.jid, true, nil
		}
	}
}

func (d *Deliveries) claim(key deliveryKey) (_ *delivery, isOurs bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if earlier, found := d.known[key]; found {
		return earlier, false
	}
	if d.known == nil {
		d.known = map[deliveryKey]*delivery{}
	}
	d.known[key] = &delivery{decided: make(chan struct{})}
	return d.known[key], true
}

func (d *Deliveries) decide(key deliveryKey, attempt *delivery) {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer close(attempt.decided)
	if attempt.jid == "" {
		delete(d.known, key)
		return
	}
	if d.started = append(d.started, key); len(d.started) > maxDeliveries {
		delete(d.known, d.started[0])
		d.started = d.started[1:]
	}
}
