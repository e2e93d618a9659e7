package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"goproxy/internal/job"
	"goproxy/internal/parallel"
)

const (
	// maxSocketPath is the room in a socket's address on the systems that have least.
	maxSocketPath = 103
	// socketCheck is how often the server makes sure that its socket is still there.
	socketCheck = 2 * time.Second
)

// listenSocket opens a private socket, in the place of an earlier process's.
// The daemon's lock on its devices keeps other processes from the same path.
func listenSocket(path string) (listener *net.UnixListener, err error) {
	// Nobody else can reach it in the moment before its own mode is set.
	if err := os.Chmod(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = withShortPath(path, func(short string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: short})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the socket %s: %w", path, err)
	}
	// By the time it is closed, the path may be our successor's.
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// keepSocket keeps the daemon within reach of other commands, also if its state folder is deleted.
func (s *Server) keepSocket(socket *net.UnixListener) {
	for told := false; parallel.Sleep(s.life, socketCheck) == nil; {
		err := s.Service.Reclaim(context.Background())
		if _, statErr := os.Lstat(s.Service.Socket()); err == nil && statErr != nil {
			var fresh *net.UnixListener
			if fresh, err = listenSocket(s.Service.Socket()); err == nil {
				_ = socket.Close()
				socket = fresh
				s.accept(socket)
			}
		}
		if err != nil && !told && !errors.Is(err, job.ErrStopping) {
			s.Service.Report("", fmt.Errorf("other commands cannot find this daemon: %w", err))
		}
		told = err != nil
	}
}

func dialSocket(ctx context.Context, path string) (conn net.Conn, err error) {
	err = withShortPath(path, func(short string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", short)
		return err
	})
	return conn, err
}

// withShortPath hands use a name for path that fits a socket's address, and holds until use returns.
func withShortPath(path string, use func(short string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	alias := fmt.Sprintf("/proc/self/fd/%d", dir.Fd())
	if _, err := os.Stat(alias); err != nil { // not on Linux
		private, err := os.MkdirTemp("/tmp", "goproxy")
		if err != nil {
			return err
		}
		defer os.RemoveAll(private)
		alias = filepath.Join(private, "d")
		if err := os.Symlink(dir.Name(), alias); err != nil {
			return err
		}
	}
	return use(filepath.Join(alias, filepath.Base(path)))
}
