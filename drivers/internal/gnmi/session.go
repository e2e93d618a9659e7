package gnmi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"goproxy/drivers/internal/dial"
	"goproxy/drivers/internal/tlsclient"
)

const (
	// pingAfter is just above the five minutes that a gRPC server demands between
	// pings. It allows none while no call is open; TCP's keep-alives cover that time.
	pingAfter = 5*time.Minute + 10*time.Second
	// readBuffer is small because a fleet holds one for each switch.
	readBuffer = 4 << 10
)

// session is gRPC over one socket, which we have dialled. gRPC is never given
// another, so it cannot reconnect in the background, and errors of the route and
// of TLS keep their types. A session frees itself when its socket closes.
type session struct {
	net.Conn
	stub    pb.GNMIClient
	life    context.Context
	end     context.CancelFunc
	users   atomic.Int32
	refusal atomic.Pointer[error] // of our certificate
}

func (c *Client) dial(ctx context.Context) (*session, error) {
	// It ends before the call does, as only it knows which hop is silent.
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout-c.timeout/10, dial.Silence(c.timeout))
	defer cancel()
	conn, err := c.route.Dial(ctx, c.address)
	if err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if c.tls != nil {
		if conn, err = c.handshake(ctx, conn); err != nil {
			return nil, err
		}
		security = alreadySecure{security}
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s := &session{Conn: conn, life: life, end: end}
	var taken atomic.Bool
	channel, err := grpc.NewClient("passthrough:///gnmi",
		grpc.WithAuthority(c.address),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if taken.Swap(true) {
				return nil, net.ErrClosed
			}
			return s, nil
		}),
		grpc.WithTransportCredentials(security),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithIdleTimeout(0),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: c.timeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(dial.MaxReply)),
		grpc.WithReadBufferSize(readBuffer), grpc.WithSharedWriteBuffer(true),
	)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	context.AfterFunc(life, func() { _ = channel.Close() }) //nolint:contextcheck // it outlives the call
	s.stub = pb.NewGNMIClient(channel)
	return s, nil
}

// handshake secures a connection for HTTP/2, or closes it.
func (c *Client) handshake(ctx context.Context, conn net.Conn) (net.Conn, error) {
	config := c.tls.Config()
	config.NextProtos = []string{"h2"}
	secure := tls.Client(conn, config)
	err := secure.HandshakeContext(ctx)
	if err == nil {
		return secure, nil
	}
	_ = conn.Close()
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return nil, errors.New("it does not speak TLS there; give its gNMI transport an ssl profile, " +
			"or set plaintext: true, which sends the password unencrypted")
	}
	return nil, fmt.Errorf("TLS: %w", cmp.Or(context.Cause(ctx), c.tls.Explain(err)))
}

func (s *session) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if refusal := tlsclient.Refusal(err); refusal != nil {
		s.refusal.Store(&refusal)
	}
	return n, err
}

// Close is called by gRPC too, when the connection fails.
func (s *session) Close() error {
	s.end()
	return s.Conn.Close()
}

// release closes the session after its last user.
func (s *session) release() {
	if s.users.Add(-1) == 0 {
		_ = s.Close()
	}
}

func (s *session) isOpen() bool { return s.life.Err() == nil }

// alreadySecure has gRPC name the https scheme, and shake no hands.
type alreadySecure struct {
	credentials.TransportCredentials
}

func (alreadySecure) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (a alreadySecure) Clone() credentials.TransportCredentials { return a }
