package master

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goproxy/internal/parallel"
	"goproxy/internal/salt/wire"
)

const (
	// dialTimeout is how long a master has to take a connection.
	dialTimeout = 10 * time.Second
	// maxIdle is less than the time after which firewalls forget a connection.
	maxIdle = time.Minute
)

// pool lends a bounded number of connections, in the order of asking.
type pool struct {
	transport wire.Transport
	timeout   time.Duration
	slots     chan poolSlot
}

// poolSlot is the right to one connection, and that connection if it is open.
type poolSlot struct {
	conn    *wire.Conn
	address string
	used    time.Time
}

func (slot *poolSlot) close() {
	if slot.conn != nil {
		_ = slot.conn.Close() // nothing is in flight
	}
	*slot = poolSlot{}
}

func newPool(transport wire.Transport, size int, timeout time.Duration) *pool {
	p := &pool{transport: transport, timeout: timeout, slots: make(chan poolSlot, size)}
	for range size {
		p.slots <- poolSlot{}
	}
	return p
}

// unreachableError marks a failure before anything was sent.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// use has do make one request on a connection to address, within the time-out.
// If it may be repeated, it gets a used connection, and a new one should that
// turn out to be dead.
func (p *pool) use(ctx context.Context, address string, repeatable bool, do func(context.Context, *wire.Conn) error) error {
	slot, err := parallel.Receive(ctx, p.slots)
	if err != nil {
		return err
	}
	defer func() { p.slots <- slot }()
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("no reply within %s (request_channel_timeout)", p.timeout))
	defer cancel()

	if !repeatable || slot.address != address || time.Since(slot.used) > maxIdle {
		slot.close()
	}
	for isNew := false; ; {
		if slot.conn == nil {
			conn, err := p.dial(ctx, address)
			if err != nil {
				return unreachableError{err}
			}
			slot.conn, slot.address, isNew = conn, address, true
		}
		err := do(ctx, slot.conn)
		if slot.used = time.Now(); err == nil || isAnswer(err) || errors.Is(err, ErrFailed) {
			return err
		}
		if slot.close(); isNew || ctx.Err() != nil {
			return err
		}
	}
}

func (p *pool) dial(ctx context.Context, address string) (*wire.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, fmt.Errorf("no answer within %s; is 'transport: %s' right?", dialTimeout, p.transport))
	defer cancel()
	return wire.Dial(ctx, p.transport, address)
}

// drain closes the connections that are not in use.
func (p *pool) drain() {
	for range cap(p.slots) {
		select {
		case slot := <-p.slots:
			slot.close()
			p.slots <- slot
		default:
		}
	}
}
