package lab

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"goproxy/internal/lab/eos"
)

const maxGNMIRequest = 32 << 20

// A GNMIServer serves one switch's gNMI on a loopback port.
type GNMIServer struct {
	grpc     *grpc.Server
	listener *droppableListener
	stopped  chan struct{}
}

// ServeGNMI serves gNMI on a free port of 127.0.0.1, over TLS unless tlsConfig is nil.
// It keeps gRPC's rules on keep-alives, and so hangs up on a client that pings too often.
func ServeGNMI(sw *eos.Switch, tlsConfig *tls.Config) (*GNMIServer, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("open a loopback port: %w", err)
	}
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(maxGNMIRequest), grpc.WaitForHandlers(true)}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	s := &GNMIServer{grpc: grpc.NewServer(options...), listener: &droppableListener{Listener: socket}, stopped: make(chan struct{})}
	pb.RegisterGNMIServer(s.grpc, sw.GNMI(func(call context.Context) {
		if from, ok := peer.FromContext(call); ok {
			_ = from.Addr.(droppable).Close()
		}
	}))
	go func() {
		defer close(s.stopped)
		_ = s.grpc.Serve(s.listener) // It closes the listener, and its error only says that Close was called.
	}()
	return s, nil
}

// Port returns the TCP port.
func (s *GNMIServer) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Connections returns how many connections have been accepted so far.
func (s *GNMIServer) Connections() int { return int(s.listener.accepted.Load()) }

// Close frees the port and ends every connection, busy or not.
func (s *GNMIServer) Close() error {
	s.grpc.Stop()
	<-s.stopped
	return nil
}

type droppableListener struct {
	net.Listener
	accepted atomic.Int64
}

func (l *droppableListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.accepted.Add(1)
	return droppable{conn, conn.RemoteAddr()}, nil
}

// A droppable connection is its own remote address, which is all that gRPC shows a call of it.
type droppable struct {
	net.Conn
	net.Addr
}

func (d droppable) RemoteAddr() net.Addr { return d }
