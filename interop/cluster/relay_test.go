//go:build interop

package cluster

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"goproxy/internal/testkit"
)

// A relay is an instance's network path to the NATS nodes. While it is cut it says nothing and closes nothing.
// What was sent meanwhile arrives once it heals, as it may with TCP.
type relay struct {
	addresses []string
	gate      sync.RWMutex // locked while it is cut
}

func startRelay(ctx context.Context, t *testing.T, targets []string) *relay {
	r := &relay{}
	for _, target := range targets {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		testkit.Must(t, err)
		context.AfterFunc(ctx, func() { listener.Close() })
		r.addresses = append(r.addresses, listener.Addr().String())
		go func() {
			for {
				near, err := listener.Accept()
				if err != nil {
					return
				}
				go r.carry(ctx, near, target)
			}
		}()
	}
	return r
}

func (r *relay) carry(ctx context.Context, near net.Conn, target string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp4", target)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(gated{to, r}, from) // Either end may hang up.
		ended <- struct{}{}
	}
	go pass(near, far)
	go pass(far, near)
	<-ended
}

func (r *relay) cut()  { r.gate.Lock() }
func (r *relay) heal() { r.gate.Unlock() }

type gated struct {
	io.Writer
	relay *relay
}

func (g gated) Write(data []byte) (int, error) {
	g.relay.gate.RLock()
	defer g.relay.gate.RUnlock()
	return g.Writer.Write(data)
}
