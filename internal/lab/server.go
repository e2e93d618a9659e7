package lab

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	headerTimeout = time.Minute
	idleTimeout   = 75 * time.Second // nginx's default, and eAPI runs behind nginx
)

// A Server serves one switch on a loopback port.
type Server struct {
	http        *http.Server
	port        int
	connections atomic.Int64
	stopped     chan struct{}
}

// Serve serves handler on a free port of 127.0.0.1, over HTTPS unless tlsConfig is nil. It logs nothing.
func Serve(handler http.Handler, tlsConfig *tls.Config) (*Server, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("open a loopback port: %w", err)
	}
	s := &Server{port: int(socket.Addr().(*net.TCPAddr).AddrPort().Port()), stopped: make(chan struct{})}
	s.http = &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				s.connections.Add(1)
			}
		},
	}
	var listener net.Listener = socket
	if tlsConfig != nil {
		listener = tls.NewListener(socket, tlsConfig)
	}
	go func() {
		defer close(s.stopped)
		_ = s.http.Serve(listener) // It closes the listener, and its error only says that Close was called.
	}()
	return s, nil
}

// Port returns the TCP port.
func (s *Server) Port() int { return s.port }

// Connections returns how many connections have been accepted so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// Close frees the port and ends every connection, busy or not.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.stopped
	return err
}
