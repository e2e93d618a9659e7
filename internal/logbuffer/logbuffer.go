// Package logbuffer keeps a reader that has stalled, such as that of a full pipe,
// from stalling the program that logs.
package logbuffer

import (
	"io"
	"sync"
	"time"
)

// Writer passes each Write on in the background, whole and in order. While its
// buffer is full it drops them instead. It is safe for concurrent use.
type Writer struct {
	out     io.Writer
	limit   int
	dropped func(out io.Writer, lines int)

	mu      sync.Mutex
	lines   [][]byte
	size    int           // of lines, and of those on their way out
	lost    int           // how many have been dropped after the last of lines
	drained chan struct{} // closed when the background writer ends; nil while there is none
}

// New returns a writer that buffers up to limit bytes for out. Dropped is
// called at the place of each gap, and may write to out.
func New(out io.Writer, limit int, dropped func(out io.Writer, lines int)) *Writer {
	return &Writer{out: out, limit: limit, dropped: dropped}
}

// Write neither blocks nor fails.
func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lost > 0 || w.size > 0 && w.size+len(line) > w.limit {
		w.lost++
	} else {
		w.lines, w.size = append(w.lines, append([]byte(nil), line...)), w.size+len(line)
	}
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	}
	return len(line), nil
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.lines) > 0 || w.lost > 0 {
		lines, lost, written := w.lines, w.lost, 0
		w.lines, w.lost = nil, 0
		w.mu.Unlock()
		for _, line := range lines {
			_, _ = w.out.Write(line) // there is nowhere to report that
			written += len(line)
		}
		if lost > 0 {
			w.dropped(w.out, lost)
		}
		w.mu.Lock()
		w.size -= written
	}
	close(w.drained)
	w.drained = nil
}

// Flush waits until the buffer is empty, or the time is up.
func (w *Writer) Flush(timeout time.Duration) {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(timeout):
		}
	}
}
