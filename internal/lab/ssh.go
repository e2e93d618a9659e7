package lab

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// An SSHDevice is a simulated switch that serves one SSH connection until that ends.
type SSHDevice interface {
	ServeSSH(conn net.Conn, hostKey ssh.Signer)
}

// An SSHServer serves one switch's command line on a loopback port.
type SSHServer struct {
	socket      *net.TCPListener
	hostKey     ssh.Signer
	connections atomic.Int64
	hangUp      context.CancelFunc
	running     sync.WaitGroup
}

// ServeSSH serves a switch on a free port of 127.0.0.1, under a new host key.
func ServeSSH(device SSHDevice) (*SSHServer, error) {
	hostKey, err := newHostKey()
	if err != nil {
		return nil, err
	}
	return serveSSH(device, hostKey)
}

func newHostKey() (ssh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, fmt.Errorf("make a host key: %w", err)
	}
	return ssh.NewSignerFromKey(key)
}

func serveSSH(device SSHDevice, hostKey ssh.Signer) (*SSHServer, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("open a loopback port: %w", err)
	}
	ctx, hangUp := context.WithCancel(context.Background())
	s := &SSHServer{socket: socket, hostKey: hostKey, hangUp: hangUp}
	s.running.Go(func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			s.connections.Add(1)
			s.running.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				device.ServeSSH(conn, hostKey)
			})
		}
	})
	return s, nil
}

// Port returns the TCP port.
func (s *SSHServer) Port() int { return s.socket.Addr().(*net.TCPAddr).Port }

// Fingerprint returns that of the host key, as OpenSSH prints it.
func (s *SSHServer) Fingerprint() string { return ssh.FingerprintSHA256(s.hostKey.PublicKey()) }

// Connections returns how many connections have been accepted so far.
func (s *SSHServer) Connections() int { return int(s.connections.Load()) }

// Close frees the port and ends every connection, busy or not.
func (s *SSHServer) Close() error {
	s.hangUp()
	err := s.socket.Close()
	s.running.Wait()
	return err
}
