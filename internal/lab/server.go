package lab

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"crypto/ed25519"
	"crypto/tls"

	"goproxy/internal/lab/eos"
)

const (
	headerTimeout  = time.Minute
	idleTimeout    = 75 * time.Second // nginx's default, and eAPI runs behind nginx
	maxGNMIRequest = 32 << 20
)

// A Server serves one switch on a free port of 127.0.0.1.
type Server struct {
	listener    *countingListener
	fingerprint string
	stop        func()
	running     sync.WaitGroup
}

// listen opens a port and runs serve on it. Stop must make serve end its connections and return.
func listen(serve func(net.Listener) error, stop func()) (*Server, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("open a loopback port: %w", err)
	}
	s := &Server{listener: &countingListener{TCPListener: socket}, stop: stop}
	s.running.Go(func() { _ = serve(s.listener) }) // Its error only says that Close was called.
	return s, nil
}

// Port returns the TCP port.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Fingerprint returns that of an SSH server's host key, as OpenSSH prints it.
func (s *Server) Fingerprint() string { return s.fingerprint }

// Connections returns how many connections have been accepted so far.
func (s *Server) Connections() int { return int(s.listener.accepted.Load()) }

// Close frees the port and ends every connection, busy or not.
func (s *Server) Close() error {
	s.stop()
	_ = s.listener.Close() // HTTP and gRPC may have closed it already.
	s.running.Wait()
	return nil
}

// Serve serves handler over HTTPS, or over HTTP if tlsConfig is nil. It logs nothing.
func Serve(handler http.Handler, tlsConfig *tls.Config) (*Server, error) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	return listen(func(listener net.Listener) error {
		if tlsConfig != nil {
			listener = tls.NewListener(listener, tlsConfig)
		}
		return server.Serve(listener)
	}, func() { _ = server.Close() })
}

// ServeGNMI serves gNMI, over TLS unless tlsConfig is nil.
// It keeps gRPC's rules on keep-alives, and so hangs up on a client that pings too often.
func ServeGNMI(sw *eos.Switch, tlsConfig *tls.Config) (*Server, error) {
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(maxGNMIRequest), grpc.WaitForHandlers(true)}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	server := grpc.NewServer(options...)
	pb.RegisterGNMIServer(server, sw.GNMI(func(call context.Context) {
		if from, ok := peer.FromContext(call); ok {
			_ = from.Addr.(droppable).Close()
		}
	}))
	return listen(server.Serve, server.Stop)
}

// An SSHDevice is a simulated switch that serves one SSH connection until that ends.
type SSHDevice interface {
	ServeSSH(conn net.Conn, hostKey ssh.Signer)
}

// ServeSSH serves a switch over SSH, under a new host key.
func ServeSSH(device SSHDevice) (*Server, error) { return serveSSH(device, newHostKey()) }

func newHostKey() ssh.Signer {
	_, key, _ := ed25519.GenerateKey(nil) // Neither call can fail for this kind of key.
	signer, _ := ssh.NewSignerFromKey(key)
	return signer
}

func serveSSH(device SSHDevice, hostKey ssh.Signer) (*Server, error) {
	ctx, hangUp := context.WithCancel(context.Background())
	s, err := listen(func(listener net.Listener) error {
		var clients sync.WaitGroup
		defer clients.Wait()
		for {
			conn, err := listener.Accept()
			if err != nil {
				return err
			}
			clients.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				device.ServeSSH(conn, hostKey)
			})
		}
	}, hangUp)
	if err == nil {
		s.fingerprint = ssh.FingerprintSHA256(hostKey.PublicKey())
	}
	return s, err
}

type countingListener struct {
	*net.TCPListener
	accepted atomic.Int64
}

func (l *countingListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	l.accepted.Add(1)
	return droppable{conn, conn.RemoteAddr()}, nil
}

// A droppable connection poses as its own remote address, because gRPC shows a handler nothing else of it.
type droppable struct {
	*net.TCPConn
	net.Addr
}

func (d droppable) RemoteAddr() net.Addr { return d }
