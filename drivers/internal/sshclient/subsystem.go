package sshclient

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
)

// Subsystem is a stream to a service such as NETCONF, on a connection of its own.
type Subsystem struct {
	io.Reader
	io.Writer
	client *ssh.Client
}

// OpenSubsystem logs in over conn and starts a subsystem, or closes conn. The context covers only that.
func (t Target) OpenSubsystem(ctx context.Context, conn net.Conn, name string) (*Subsystem, error) {
	client, err := t.Connect(ctx, conn)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	s := &Subsystem{client: client}
	err = s.start(name)
	stop()
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("it did not start the SSH subsystem %s: %w", name, err)
	}
	return s, nil
}

func (s *Subsystem) start(name string) error {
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
	return session.RequestSubsystem(name)
}

// Probe waits until the server shows that it is there, or the stream is closed.
func (s *Subsystem) Probe() error {
	_, _, err := s.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is an answer too
	return err
}

// Close closes the connection, and so ends any read or write at once.
func (s *Subsystem) Close() error { return s.client.Close() }
