//go:build interop || bench

package harness

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path"
	"sync"
	"testing"
	"time"

	"goproxy/internal/testkit"
)

//go:embed events.py
var eventsScript string

// An Event is a message on a master's bus.
type Event struct {
	Tag  string
	Data json.RawMessage
	At   time.Time `json:"-"` // when the test got it
}

// A Bus records a master's events, until the master stops.
type Bus struct {
	master *Master
	mu     sync.Mutex
	events []Event
}

// Listen returns once no event can be missed.
func (m *Master) Listen(ctx context.Context, t *testing.T) *Bus {
	script := StartPython(ctx, t, m.Release, "-c", eventsScript, m.configFile())
	testkit.Must(t, script.Explain(script.answers.Decode(new(Event))))
	b := &Bus{master: m}
	go b.record(script.answers)
	return b
}

func (b *Bus) record(lines *json.Decoder) {
	for {
		var event Event
		if lines.Decode(&event) != nil {
			return // An Await then names the event that it lacks.
		}
		event.At = time.Now()
		b.mu.Lock()
		b.events = append(b.events, event)
		b.mu.Unlock()
	}
}

// Forget drops the events so far.
func (b *Bus) Forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = nil
}

// Seen returns the events so far whose tags match a pattern of path.Match.
func (b *Bus) Seen(pattern string) (seen []Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, event := range b.events {
		if matched, _ := path.Match(pattern, event.Tag); matched {
			seen = append(seen, event)
		}
	}
	return seen
}

// Await waits until at least count events match the pattern, and returns them.
func (b *Bus) Await(pattern string, count int) (seen []Event, err error) {
	err = b.master.await(func() error {
		if seen = b.Seen(pattern); len(seen) < count {
			return fmt.Errorf("%d events match %s, want %d", len(seen), pattern, count)
		}
		return nil
	})
	return seen, err
}
