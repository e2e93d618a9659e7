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

// OffersKey reports whether a login starts with a key, from a file or from the agent.
func (t Target) OffersKey() bool { return t.key.pem != "" || t.Password == "" }

// OpenShell logs in over conn and starts a shell on a terminal, or closes conn. The context
// covers only that. Closing the stream closes conn, and so ends any read or write at once.
func (t Target) OpenShell(ctx context.Context, conn net.Conn, width int) (io.ReadWriteCloser, error) {
	client, err := t.Connect(ctx, conn)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	stream, err := startShell(client, width)
	stop()
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("it gave no command line: %w", err)
	}
	return stream, nil
}

type shellStream struct {
	io.Reader
	io.Writer
	io.Closer
}

func startShell(client *ssh.Client, width int) (io.ReadWriteCloser, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	stream := shellStream{Closer: client}
	if stream.Reader, err = session.StdoutPipe(); err != nil {
		return nil, err
	}
	if stream.Writer, err = session.StdinPipe(); err != nil {
		return nil, err
	}
	if err := session.RequestPty("vt100", terminalHeight, width, nil); err != nil {
		return nil, err
	}
	return stream, session.Shell()
}
