package sshclient

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
)

// terminalHeight counts only until the caller turns paging off.
const terminalHeight = 1000

// Service is what a [Stream] leads to.
type Service struct {
	failure string
	start   func(*ssh.Session) error
}

// Shell is a command line on a terminal of some width.
func Shell(width int) Service {
	return Service{"it gave no command line", func(session *ssh.Session) error {
		if err := session.RequestPty("vt100", terminalHeight, width, nil); err != nil {
			return err
		}
		return session.Shell()
	}}
}

// Subsystem is a service such as NETCONF.
func Subsystem(name string) Service {
	return Service{"it did not start the SSH subsystem " + name, func(session *ssh.Session) error { return session.RequestSubsystem(name) }}
}

// Stream is a service on a connection of its own.
type Stream struct {
	io.Reader
	io.Writer
	client *ssh.Client
}

// Open logs in over conn and starts a service, or closes conn. The context covers only that.
func (t Target) Open(ctx context.Context, conn net.Conn, service Service) (*Stream, error) {
	client, err := t.Connect(ctx, conn)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	s := &Stream{client: client}
	err = s.start(service)
	stop()
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("%s: %w", service.failure, err)
	}
	return s, nil
}

func (s *Stream) start(service Service) error {
	session, err := s.client.NewSession()
	if err != nil {
		return err
	}
	if s.Reader, err = session.StdoutPipe(); err != nil {
		return err
	}
	if s.Writer, err = session.StdinPipe(); err != nil {
		return err
	}
	return service.start(session)
}

// Probe waits until the server shows that it is there, or the stream is closed.
func (s *Stream) Probe() error {
	_, _, err := s.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is an answer too
	return err
}

// Close closes the connection, and so ends any read or write at once.
func (s *Stream) Close() error { return s.client.Close() }
