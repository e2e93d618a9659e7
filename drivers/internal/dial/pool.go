package dial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"goproxy/drivers"
	"goproxy/internal/parallel"
)

const (
	// refusalMemory is how long a jump host's refusal answers for every device
	// behind it, so that a fleet cannot lock the account.
	refusalMemory = time.Minute
	// maxLogin ends a login that new devices keep waiting for. It is sshd's own limit.
	maxLogin = 2 * time.Minute
)

// Pool shares one SSH connection among all routes with the same jump host and
// settings, for as long as one of them uses it. The zero value is ready.
type Pool struct {
	mu    sync.Mutex
	links map[hops]*link
}

// link is one login to a jump host.
type link struct {
	hops  hops
	close context.CancelFunc

	ready  chan struct{} // closed once client or err is set
	client *ssh.Client
	err    error

	// Guarded by the pool's mutex.
	users     int
	refusedAt time.Time
}

func (p *Pool) dial(ctx context.Context, via hops, address string) (net.Conn, error) {
	conn, died, err := p.tunnel(ctx, via, address)
	if died {
		conn, _, err = p.tunnel(ctx, via, address)
	}
	return conn, err
}

// tunnel reports died if the shared connection turned out to be dead.
func (p *Pool) tunnel(ctx context.Context, via hops, address string) (conn net.Conn, died bool, err error) {
	l := p.acquire(via)
	if _, err = parallel.Receive(ctx, l.ready); err == nil {
		err = l.err
	}
	if err != nil {
		p.release(l)
		return nil, false, fmt.Errorf("jump host %s: %w", via.jump.Address, err)
	}
	channel, err := l.client.DialContext(ctx, "tcp", address)
	if err == nil {
		return bridge(channel, func() { p.release(l) }), false, nil
	}
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		err = fmt.Errorf("%s: %q", refusal.Reason, refusal.Message)
	} else if died = ctx.Err() == nil; died {
		p.forget(l)
	}
	p.release(l)
	return nil, died, fmt.Errorf("jump host %s did not open the way to %s: %w", via.jump.Address, address, RootCause(ctx, err))
}

func (p *Pool) acquire(via hops) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.links[via]
	if l == nil || !l.refusedAt.IsZero() && time.Since(l.refusedAt) > refusalMemory {
		// The link belongs to all its users, so no one's context may end it.
		ctx, cancel := context.WithCancel(context.Background())
		l = &link{hops: via, close: cancel, ready: make(chan struct{})}
		if p.links == nil {
			p.links = map[hops]*link{}
		}
		p.links[via] = l
		go p.run(ctx, l)
	}
	l.users++
	return l
}

func (p *Pool) release(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.users--; l.users > 0 {
		return
	}
	l.close()
	if p.links[l.hops] == l && l.refusedAt.IsZero() {
		delete(p.links, l.hops)
	}
}

// forget has the next user start a new link, unless this one was refused.
func (p *Pool) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(l.err, drivers.ErrLogin) {
		l.refusedAt = time.Now()
	} else if p.links[l.hops] == l {
		delete(p.links, l.hops)
	}
}

// run logs in, and stays until the connection ends.
func (p *Pool) run(ctx context.Context, l *link) {
	if l.client, l.err = l.hops.login(ctx); l.err != nil {
		p.forget(l)
		close(l.ready)
		return
	}
	close(l.ready)
	context.AfterFunc(ctx, func() { _ = l.client.Close() })
	_ = l.client.Wait()
	p.forget(l)
}

func (h hops) login(ctx context.Context) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxLogin, Silence(maxLogin))
	defer cancel()
	conn, err := h.proxy.dial(ctx, h.jump.Address)
	if err != nil {
		return nil, err
	}
	return h.jump.Connect(ctx, conn)
}

// tunnelEnd is our end of a channel through a jump host.
type tunnelEnd struct {
	net.Conn
	release func()
}

func (t *tunnelEnd) Close() error {
	t.release()
	return t.Conn.Close()
}

// bridge gives a channel what it lacks: deadlines, and a Close that ends reads
// and writes at once although the jump host is silent.
func bridge(channel net.Conn, release func()) net.Conn {
	ours, theirs := net.Pipe()
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go relay(channel, theirs)
	go relay(theirs, channel)
	return &tunnelEnd{Conn: ours, release: sync.OnceFunc(release)}
}
