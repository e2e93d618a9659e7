// Package hoptest runs proxies and jump hosts on loopback, for tests.
//
// Each leads only to the one server that it is given, whichever address it is asked for.
package hoptest

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"goproxy/internal/testkit"
)

// The login that every hop accepts.
const (
	User     = "ops"
	Password = "hunter2/hop"
)

// Server is a TCP server that ends with its test.
type Server struct {
	Address string
	// Accepted counts connections, and Asked holds the last address that a client wanted.
	Accepted atomic.Int64
	Asked    atomic.Value
	// Ended receives once for each connection that is over.
	Ended chan struct{}

	mu    sync.Mutex
	conns []net.Conn
}

// Serve calls handle for each connection, and then closes it.
func Serve(t *testing.T, handle func(*Server, net.Conn)) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	s := &Server{Address: listener.Addr().String(), Ended: make(chan struct{}, 1000)}
	t.Cleanup(func() {
		_ = listener.Close()
		s.Drop()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.Accepted.Add(1)
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go func() {
				handle(s, conn)
				_ = conn.Close()
				s.Ended <- struct{}{}
			}()
		}
	}()
	return s
}

// Drop closes every connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close()
	}
}

// Silent runs a server that never says anything.
func Silent(t *testing.T) *Server {
	return Serve(t, func(_ *Server, conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
}

// HTTPProxy runs a proxy that leads to target.
func HTTPProxy(t *testing.T, target string) *Server {
	return Serve(t, func(s *Server, conn net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil || request.Method != http.MethodConnect {
			return
		}
		s.Asked.Store(request.RequestURI)
		status := "407 No"
		if request.Header.Get("Proxy-Authorization") == "Basic "+base64.StdEncoding.EncodeToString([]byte(User+":"+Password)) {
			status = "502 No"
			if far, err := net.Dial("tcp", target); err == nil {
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
				splice(conn, far)
				return
			}
		}
		fmt.Fprintf(conn, "HTTP/1.1 %s\r\n\r\n", status)
	})
}

// SOCKSProxy runs a SOCKS5 proxy that leads to target, and must be asked for a name.
func SOCKSProxy(t *testing.T, target string) *Server {
	return Serve(t, func(s *Server, conn net.Conn) {
		read := func(n byte) []byte {
			data := make([]byte, n)
			_, _ = io.ReadFull(conn, data)
			return data
		}
		text := func() string { return string(read(read(1)[0])) }
		read(1) // the version
		text()  // the methods
		fmt.Fprint(conn, "\x05\x02")
		if read(1); text()+":"+text() != User+":"+Password {
			fmt.Fprint(conn, "\x01\x01")
			return
		}
		fmt.Fprint(conn, "\x01\x00")
		read(4)
		host, port := text(), read(2)
		s.Asked.Store(fmt.Sprintf("%s:%d", host, int(port[0])<<8|int(port[1])))
		if far, err := net.Dial("tcp", target); err == nil {
			fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
			splice(conn, far)
		}
	})
}

func splice(a, b io.ReadWriteCloser) {
	go func() {
		_, _ = io.Copy(a, b)
		_ = a.Close()
	}()
	_, _ = io.Copy(b, a)
	_ = b.Close()
}
