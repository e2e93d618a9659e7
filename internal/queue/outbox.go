package queue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"goproxy/internal/parallel"
)

// Limits on what waits in an [Outbox].
const (
	MaxMessages = 50_000
	MaxBytes    = 1 << 30
)

var (
	// ErrUnavailable marks a destination that takes no message for now. Any other
	// failure may be the fault of the one message.
	ErrUnavailable = errors.New("the destination is unavailable")
	// ErrRefused marks a message that its destination will never take.
	ErrRefused = errors.New("it is not sent again")
	// ErrKept marks a failure after which the message is sent again.
	ErrKept = errors.New("the result is kept, and will be sent later")
)

// Sized is what an [Outbox] holds.
type Sized interface{ Size() int }

// Sender tells an [Outbox] how to deliver its messages.
type Sender[T Sized] struct {
	// Send makes one attempt at a message that has waited.
	Send func(context.Context, T) error
	// Report is told when such a message is given up, or fails in a new way. The message is zero if it cannot be read.
	Report func(T, error)
	// MaxAge is when a message is given up, and MaxPause the longest wait between two attempts.
	MaxAge, MaxPause time.Duration
}

// Outbox delivers messages at least once, and in order for each destination. It is safe for concurrent use.
//
// A message is stored before its first attempt. Only one that has to wait is synced
// to the disk, and such a destination's later messages wait behind it without an attempt.
type Outbox[T Sized] struct {
	Sender[T]
	queue     *Queue[T]
	firstScan sync.Once

	mu           sync.Mutex
	lanes        map[string]*lane[T] // only those with messages that wait
	count, bytes int                 // of the messages that wait
	// retry starts a lane's retries in the background, between Start and its stop.
	retry func(*lane[T])
}

// NewOutbox returns the outbox for a queue, which it closes. The caller must call
// either [Outbox.Start] before the first message, or [Outbox.Flush] after the last.
func NewOutbox[T Sized](queue *Queue[T], sender Sender[T]) *Outbox[T] {
	return &Outbox[T]{Sender: sender, queue: queue, lanes: map[string]*lane[T]{}}
}

// Message is one message in an outbox. It belongs to whoever added it, until that has sent it.
type Message[T Sized] struct {
	outbox *Outbox[T]
	id     int64 // that of ref, which may change while others look for their place
	ref    Ref
	// content is nil while the message waits, unless it could not be stored.
	content *T
	size    int
	tried   time.Time
	done    chan struct{}
}

// asideMark ends the lane in the name of a message that has been set aside.
const asideMark = "x"

// Add stores a message for a destination. It is sent by [Message.Send], or else by whoever adopts it.
func (o *Outbox[T]) Add(destination string, content T) *Message[T] {
	o.firstScan.Do(o.adopt)
	ref, _ := o.queue.Next(fmt.Sprintf("%.8x", sha256.Sum256([]byte(destination)))) // its ref then has no owner
	m := &Message[T]{outbox: o, id: ref.ID, ref: ref, done: make(chan struct{})}
	m.Replace(content)
	return m
}

// Replace changes a message that has not been sent.
func (m *Message[T]) Replace(content T) {
	if m.content, m.size = &content, content.Size(); m.ref.Owner != "" {
		_ = m.outbox.queue.unsynced(m.ref).Write(content) // it is tried all the same, and written again if it has to wait
	}
}

// Done is closed once the message has been delivered or given up.
func (m *Message[T]) Done() <-chan struct{} { return m.done }

// Drop deletes a message that is not to be sent.
func (m *Message[T]) Drop() {
	if m.ref.Owner != "" {
		m.outbox.queue.Remove(m.ref)
	}
	close(m.done)
}

// Send delivers the message with attempt, unless older ones wait. After an error
// that wraps [ErrKept] the outbox goes on trying, and after any other it does not.
// It returns nil also for a message that waits while its destination is taking older ones.
func (m *Message[T]) Send(attempt func() error) error {
	o := m.outbox
	o.mu.Lock()
	l := o.lanes[m.ref.Lane]
	isBehind := l != nil && len(l.waiting) > 0
	var err error
	if isBehind && l.fault != nil {
		err = fmt.Errorf("not tried, since an earlier result waits: %w", l.fault)
	}
	o.mu.Unlock()
	if !isBehind {
		if err = attempt(); err == nil || errors.Is(err, ErrRefused) {
			m.Drop()
			return err
		}
	}
	return m.keep(err, isBehind)
}

// keep has a message wait, for a reason that may be nil.
func (m *Message[T]) keep(why error, isUntried bool) error {
	o := m.outbox
	o.mu.Lock()
	isFull := o.count >= MaxMessages || o.bytes+m.size > MaxBytes
	o.mu.Unlock()
	if isFull {
		m.Drop()
		return errors.Join(why, fmt.Errorf("the result is not kept, since at most %d results and %d MiB may wait", MaxMessages, MaxBytes>>20))
	}
	kept, storeErr := ErrKept, m.store(m.ref.Lane, *m.content)
	if storeErr != nil {
		kept = fmt.Errorf("%w if this process lasts, since it cannot be stored: %w", ErrKept, storeErr)
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.enqueue(m)
	if !isUntried {
		m.tried = time.Now()
		l.failed(why, o.MaxPause)
	} else if !errors.Is(l.fault, ErrUnavailable) { // this one can show that only the older one is at fault
		l.hurry()
	}
	if why == nil && storeErr == nil {
		return nil
	} else if why == nil {
		return kept
	}
	return fmt.Errorf("%w; %w", why, kept)
}

// store syncs a message to the disk, under this process's name.
func (m *Message[T]) store(lane string, content T) error {
	q := m.outbox.queue
	ref, err := q.Next(lane)
	if ref.ID = m.id; err == nil {
		err = q.Entry(ref).Write(content)
	}
	if err != nil {
		return err
	}
	if ref != m.ref && m.ref.Owner != "" {
		q.Remove(m.ref)
	}
	m.ref, m.content = ref, nil
	return nil
}

// enqueue puts a message into its lane. The caller holds o.mu.
func (o *Outbox[T]) enqueue(m *Message[T]) *lane[T] {
	name, isAside := strings.CutSuffix(m.ref.Lane, asideMark)
	l := o.lanes[name]
	if l == nil {
		l = &lane[T]{outbox: o, name: name, wake: make(parallel.Wakeup, 1)}
		if o.lanes[name] = l; o.retry != nil {
			o.retry(l)
		}
	}
	if o.count, o.bytes = o.count+1, o.bytes+m.size; isAside {
		l.aside = append(l.aside, m)
		return l
	}
	place, _ := slices.BinarySearchFunc(l.waiting, m.id, func(other *Message[T], id int64) int { return cmp.Compare(other.id, id) })
	l.waiting = slices.Insert(l.waiting, place, m)
	return l
}

// adopt takes on the messages of processes that have ended.
func (o *Outbox[T]) adopt() {
	refs, _ := o.queue.Adopt(func(Ref) bool { return true }) // the next scan tries again
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, ref := range refs {
		o.enqueue(&Message[T]{outbox: o, id: ref.ID, ref: ref, done: make(chan struct{})}).hurry()
	}
}

// adoptEvery is how often a daemon looks for messages that another process has left.
const adoptEvery = 2 * time.Second

// Start sends the messages that wait, in the background. Stop lets the attempts
// under way finish until its context ends, and leaves the rest to the next process.
func (o *Outbox[T]) Start(ctx context.Context) (stop func(context.Context)) {
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	life, end := context.WithCancel(sending)
	var background sync.WaitGroup
	o.mu.Lock()
	o.retry = func(l *lane[T]) { background.Go(func() { l.run(life, sending) }) }
	o.mu.Unlock()
	background.Go(func() {
		for o.firstScan.Do(o.adopt); parallel.Sleep(life, adoptEvery) == nil; {
			o.adopt()
		}
	})
	return func(ctx context.Context) {
		defer abort()
		defer context.AfterFunc(ctx, abort)()
		o.mu.Lock()
		o.retry = nil
		o.mu.Unlock()
		end()
		background.Wait()
		o.close()
	}
}

// Flush gives each destination that is not resting one chance to take its messages, until
// ctx ends. It returns how many are left to the next process.
func (o *Outbox[T]) Flush(ctx context.Context) (left int) {
	o.firstScan.Do(o.adopt)
	var sending sync.WaitGroup
	o.mu.Lock()
	for _, l := range o.lanes {
		if !time.Now().Before(l.retryAt) {
			sending.Go(func() { _ = l.deliver(ctx, context.WithoutCancel(ctx)) })
		}
	}
	o.mu.Unlock()
	sending.Wait()
	return o.close()
}

// close reports the messages that end with this process, and returns how many others wait.
func (o *Outbox[T]) close() (left int) {
	defer o.queue.Close()
	o.mu.Lock()
	var all []*Message[T]
	for _, l := range o.lanes {
		all = append(append(all, l.waiting...), l.aside...)
	}
	o.mu.Unlock()
	for _, m := range all {
		if m.content == nil {
			left++
		} else {
			o.Report(*m.content, errors.New("it could not be stored, and this process is ending"))
		}
	}
	return left
}
