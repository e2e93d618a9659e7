package netconf

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"goproxy/drivers"
	"goproxy/drivers/internal/dial"
)

const (
	endOfMessage = "]]>]]>"
	namespace    = "urn:ietf:params:xml:ns:netconf:base:1.0"
	base         = "urn:ietf:params:netconf:base:1.0"
)

// stream carries one session.
type stream interface {
	io.ReadWriteCloser
	Probe() error
}

// Session is one NETCONF session. It never reconnects, so what the device ties
// to a session, such as a lock, holds for every call that succeeds on it.
type Session struct {
	// ID is the device's name for the session. On Junos it is a process id.
	ID string

	stream   stream
	address  string
	timeout  time.Duration
	calls    int
	messages chan []byte
	alive    context.Context
	end      context.CancelCauseFunc
}

// open exchanges hellos, or closes the stream.
func open(ctx context.Context, stream stream, address string, timeout time.Duration) (*Session, error) {
	s := &Session{stream: stream, address: address, timeout: timeout, messages: make(chan []byte, 1)}
	s.alive, s.end = context.WithCancelCause(context.Background())
	go s.listen()
	hello, err := s.exchange(ctx, Tag("hello", Tag("capabilities", Leaf("capability", base))).With("xmlns", namespace))
	if err == nil && !slices.ContainsFunc(hello.All("capability"), isBase) {
		err = errors.New("it does not offer NETCONF 1.0")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.ID = hello.Text("session-id")
	return s, nil
}

// isBase accepts the namespace too, which is all that old releases offer.
func isBase(capability *Node) bool {
	return capability.Text() == base || capability.Text() == namespace
}

// Close ends the session, and with it any lock.
func (s *Session) Close() { s.fail(dial.ErrHungUp) }

func (s *Session) fail(cause error) {
	s.end(cause)
	_ = s.stream.Close()
}

// Wake reports whether the session answers before the context ends.
func (s *Session) Wake(ctx context.Context) bool {
	defer context.AfterFunc(ctx, s.Close)()
	if s.alive.Err() != nil || s.stream.Probe() != nil {
		return false
	}
	return s.alive.Err() == nil // The device may have closed the channel meanwhile.
}

// Call makes an RPC within the login's timeout, and returns the rpc-reply.
// Any failure after sending, other than a [*Refusal], ends the session.
func (s *Session) Call(ctx context.Context, request Element) (*Node, error) {
	if err := cmp.Or(context.Cause(ctx), context.Cause(s.alive)); err != nil {
		return nil, drivers.NotSent(fmt.Errorf("%s: %w", s.address, err))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, dial.Silence(s.timeout))
	defer cancel()
	s.calls++
	id := strconv.Itoa(s.calls)
	reply, err := s.exchange(ctx, Tag("rpc", request).With("xmlns", namespace).With("message-id", id))
	// A device that could not parse a request leaves the id out.
	if err == nil && (reply.Name != "rpc-reply" || cmp.Or(reply.Attr("message-id"), id) != id) {
		err = errors.New("the reply is not to this request")
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", s.address, err)
	}
	return reply, refusalIn(reply, request)
}

func (s *Session) exchange(ctx context.Context, message Element) (*Node, error) {
	defer context.AfterFunc(ctx, s.Close)()
	request := message.String()
	reply, err := drivers.TappedOne(ctx, drivers.Command{Text: request}, drivers.Text, func() (string, error) {
		if _, err := io.WriteString(s.stream, request+endOfMessage+"\n"); err != nil {
			return "", cmp.Or(context.Cause(ctx), dial.ErrHungUp)
		}
		if reply, ok := <-s.messages; ok {
			return string(reply), nil
		}
		return "", cmp.Or(context.Cause(ctx), context.Cause(s.alive))
	})
	if err != nil {
		return nil, err
	}
	return Parse([]byte(reply))
}

// listen reads while the session is idle too, so that it is freed when the device hangs up.
func (s *Session) listen() {
	defer close(s.messages)
	reader := bufio.NewReader(s.stream)
	for {
		message, err := readMessage(reader, dial.MaxReply)
		if err != nil {
			s.fail(err)
			return
		}
		select {
		case s.messages <- message:
		case <-s.alive.Done():
			return
		}
	}
}

func readMessage(reader *bufio.Reader, limit int) ([]byte, error) {
	var message []byte
	for len(message) <= limit {
		part, err := reader.ReadSlice('>')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, dial.ErrHungUp
		}
		message = append(message, part...)
		if whole, ok := bytes.CutSuffix(message, []byte(endOfMessage)); ok {
			return whole, nil
		}
	}
	return nil, dial.ErrTooLarge
}
