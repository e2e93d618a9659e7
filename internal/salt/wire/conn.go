package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"goproxy/value"
)

// Transport is Salt's name for a way to frame messages.
type Transport string

// The transports.
const (
	ZeroMQ Transport = "zeromq"
	TCP    Transport = "tcp"
)

// framing carries whole messages over a stream.
type framing interface {
	write(message *value.Dict) error
	read() (any, error)
}

// Conn is a connection to a master's request port. It carries one request at a
// time, and after an error must be closed.
type Conn struct {
	socket net.Conn
	framing
}

// Dial connects to a master's request port.
func Dial(ctx context.Context, transport Transport, address string) (*Conn, error) {
	return dial(ctx, transport, address, requestSocket)
}

func dial(ctx context.Context, transport Transport, address string, kind socketKind) (*Conn, error) {
	// A subscriber only listens, so nothing else would tell it of a partition.
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 10 * time.Second, Interval: 5 * time.Second, Count: 4}}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c, in := &Conn{socket: socket}, bufio.NewReaderSize(socket, 1024)
	if transport == TCP {
		c.framing = &stream{in: in, out: socket}
		return c, nil
	}
	z := &zmtp{in: in, out: socket, kind: kind}
	if err := c.within(ctx, z.greet); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	c.framing = z
	return c, nil
}

// Close closes the connection.
func (c *Conn) Close() error { return c.socket.Close() }

func (c *Conn) exchange(ctx context.Context, request *value.Dict) (reply any, err error) {
	err = c.within(ctx, func() error {
		if err := c.write(request); err != nil {
			return err
		}
		reply, err = c.read()
		return err
	})
	return reply, err
}

// within does some I/O, and closes the socket under it if ctx ends first.
func (c *Conn) within(ctx context.Context, do func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	err := do()
	switch {
	case !stop():
		return context.Cause(ctx)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the master closed the connection")
	}
	return err
}

// stream is Salt's TCP transport: one msgpack map after another.
type stream struct {
	in   *bufio.Reader
	out  io.Writer
	sent int
}

func (s *stream) write(message *value.Dict) error {
	s.sent++
	packed, err := Pack(value.NewDict("head", value.NewDict("mid", s.sent), "body", message))
	if err == nil {
		_, err = s.out.Write(packed)
	}
	return err
}

func (s *stream) read() (any, error) {
	v, err := unpackFrom(s.in)
	frame, _ := v.(*value.Dict)
	if err == nil && !frame.Has("body") {
		err = errors.New("this is not a Salt master with 'transport: tcp'")
	}
	return frame.Get("body"), err
}
