//go:build interop

package master

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"goproxy/internal/testkit"
	"goproxy/interop/internal/harness"
)

// relayHost is a second loopback address. The master's signed reply names the publish port, so a relay must keep it.
const relayHost = "127.0.0.2"

func (s *site) testAlteredPublishes(t *testing.T) {
	r := startRelay(t, s.master)
	settings := harness.Settings{"master": relayHost, "root_dir": t.TempDir()}
	m := s.join(t, settings, "guarded")
	// refuses requires that goproxy logs one more refusal, and then takes an honest job.
	refuses := func(t *testing.T, message []byte) {
		before := strings.Count(m.Log(), "refused")
		testkit.Must(t, r.deliver(message))
		m.await(t, func() error {
			if strings.Count(m.Log(), "refused") == before {
				return fmt.Errorf("goproxy has logged %d refusals, want one more", before)
			}
			return nil
		})
		s.call(t, "guarded", "net.cli", "show version") // It queues behind any change.
	}

	for _, field := range []string{"load", "sig"} {
		t.Run("tampered "+field, func(t *testing.T) {
			refuses(t, flipBit(t, s.intercept(t, r, addLoopback("66")), field))
			s.wantLoopbacks(t, "guarded")
		})
	}

	// The untouched message runs, so the relay is not what the others were refused for.
	honest := s.intercept(t, r, addLoopback("10"))
	testkit.Must(t, r.deliver(honest))
	m.awaitReturns(t, "guarded", "net.load_config", 1)
	s.wantLoopbacks(t, "guarded", "10")
	s.plug(t, "guarded") // A second run would change a fresh switch.
	t.Run("replayed", func(t *testing.T) {
		refuses(t, honest)
		s.wantLoopbacks(t, "guarded")
	})
	t.Run("replayed after a restart", func(t *testing.T) {
		m.Stop()
		m = s.join(t, settings, "guarded")
		refuses(t, honest)
		s.wantLoopbacks(t, "guarded")
	})
}

// intercept publishes a job that the relay keeps from the minion, and returns its message.
func (s *site) intercept(t *testing.T, r *relay, command []string) []byte {
	kept := make(chan []byte, 1)
	r.keepNext <- kept
	s.command(t, "salt", append([]string{"--async", "guarded"}, command...)...)
	select {
	case message := <-kept:
		return message
	case <-s.ctx.Done():
		t.Fatal("no publish reached the relay")
		return nil
	}
}

// flipBit changes the value of one of the envelope's fields, and leaves it valid msgpack.
func flipBit(t *testing.T, message []byte, field string) []byte {
	const (
		shortString = 0xa0 // msgpack's mark, plus the length
		depth       = 64   // past the value's header, and short of its end
	)
	at := bytes.Index(message, append([]byte{shortString + byte(len(field))}, field...))
	if at < 0 {
		t.Fatalf("the publish has no %q: %q", field, message)
	}
	message = slices.Clone(message)
	message[at+depth] ^= 1
	return message
}

// A relay stands between the test's master and its goproxy. It can keep a publish back, and deliver any message.
type relay struct {
	keepNext   chan chan<- []byte
	mu         sync.Mutex
	subscriber net.Conn
}

func startRelay(t *testing.T, master *harness.Master) *relay {
	r := &relay{keepNext: make(chan chan<- []byte, 1)}
	forward(t, master.ReturnPort, func(minion, master net.Conn) { _, _ = io.Copy(minion, master) })
	forward(t, master.PublishPort, r.passPublishes)
	return r
}

// forward joins a port of relayHost to the master's, with down carrying what the master sends. Either side's end
// closes both, and the minions end before the relay does.
func forward(t *testing.T, port int, down func(minion, master net.Conn)) {
	listener, err := net.Listen("tcp4", net.JoinHostPort(relayHost, strconv.Itoa(port)))
	testkit.Must(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for {
			minion, err := listener.Accept()
			if err != nil {
				return
			}
			master, err := net.Dial("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
			if err != nil {
				minion.Close()
				continue
			}
			running.Go(func() {
				defer master.Close()
				_, _ = io.Copy(master, minion)
			})
			running.Go(func() {
				defer minion.Close()
				down(minion, master)
			})
		}
	})
}

// ZeroMQ's framing.
const (
	greetingSize = 64
	moreFlag     = 1
	longFlag     = 2
	commandFlag  = 4
)

func (r *relay) passPublishes(minion, master net.Conn) {
	if _, err := io.CopyN(minion, master, greetingSize); err != nil {
		return
	}
	r.mu.Lock()
	r.subscriber = minion
	r.mu.Unlock()
	for {
		message, err := readMessage(master)
		if err != nil {
			return
		}
		if message[0]&commandFlag == 0 && len(r.keepNext) > 0 {
			<-r.keepNext <- message
		} else if r.deliver(message) != nil {
			return
		}
	}
}

func (r *relay) deliver(message []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.subscriber.Write(message)
	return err
}

// readMessage returns the frames of one message or command, as they were sent.
func readMessage(from io.Reader) ([]byte, error) {
	var message bytes.Buffer
	from = io.TeeReader(from, &message)
	for {
		var header [9]byte // the flags, and a length of one byte or eight
		if _, err := io.ReadFull(from, header[:2]); err != nil {
			return nil, err
		}
		size := int64(header[1])
		if header[0]&longFlag != 0 {
			if _, err := io.ReadFull(from, header[2:]); err != nil {
				return nil, err
			}
			size = int64(binary.BigEndian.Uint64(header[1:]))
		}
		if _, err := io.CopyN(io.Discard, from, size); err != nil || header[0]&moreFlag == 0 {
			return message.Bytes(), err
		}
	}
}
