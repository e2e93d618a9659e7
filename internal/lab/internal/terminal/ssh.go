package terminal

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

// ErrCut makes a session's connection end with no goodbye.
var ErrCut = errors.New("the connection is cut")

// A Server says who may log in over SSH, and what serves their sessions.
// An error from Shell or NETCONF cuts the connection.
type Server struct {
	Banner         string
	PasswordPrompt string // of keyboard-interactive logins
	Admits         func(user, password string) bool
	AdmitsKey      func(user string, key ssh.PublicKey) bool // nil admits no key

	// Shell returns once the user has logged out. A server without one gives no terminal.
	Shell func(user string, t *Terminal) error
	// NETCONF serves that subsystem, if OffersNETCONF is set and allows it.
	NETCONF       func(user string, channel io.ReadWriter) error
	OffersNETCONF func() bool
}

// Serve serves one connection until that ends. It then closes it, and waits for its sessions.
func (s Server) Serve(conn net.Conn, hostKey ssh.Signer) {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	defer conn.Close()
	client, channels, requests, err := ssh.NewServerConn(conn, s.sshConfig(hostKey))
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() != "session" {
			_ = offer.Reject(ssh.Prohibited, "only sessions are served")
		} else if channel, requests, err := offer.Accept(); err == nil {
			sessions.Go(func() {
				defer channel.Close()
				if s.serveSession(client.User(), channel, requests) != nil {
					_ = conn.Close()
				}
			})
		}
	}
}

// sshConfig takes a password in both of the ways that a switch can be set to.
func (s Server) sshConfig(hostKey ssh.Signer) *ssh.ServerConfig {
	verdict := func(admitted bool) (*ssh.Permissions, error) {
		if !admitted {
			return nil, errors.New("permission denied")
		}
		return &ssh.Permissions{}, nil
	}
	server := &ssh.ServerConfig{
		BannerCallback: func(ssh.ConnMetadata) string { return s.Banner },
		PasswordCallback: func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return verdict(s.Admits(client.User(), string(password)))
		},
		KeyboardInteractiveCallback: func(client ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{s.PasswordPrompt}, []bool{false})
			return verdict(err == nil && s.Admits(client.User(), answers[0]))
		},
		PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return verdict(s.AdmitsKey != nil && s.AdmitsKey(client.User(), key))
		},
	}
	server.AddHostKey(hostKey)
	return server
}

// serveSession runs what the client asks for: a shell, after a terminal, or NETCONF.
func (s Server) serveSession(user string, channel ssh.Channel, requests <-chan *ssh.Request) error {
	var subsystem struct{ Name string }
	var pty struct {
		Kind          string
		Width, Height uint32
		Rest          []byte `ssh:"rest"`
	}
	for request := range requests {
		isPTY := request.Type == "pty-req" && s.Shell != nil && ssh.Unmarshal(request.Payload, &pty) == nil
		isShell := request.Type == "shell" && pty.Kind != ""
		isNETCONF := request.Type == "subsystem" && ssh.Unmarshal(request.Payload, &subsystem) == nil &&
			subsystem.Name == "netconf" && s.OffersNETCONF != nil && s.OffersNETCONF()
		if _ = request.Reply(isPTY || isShell || isNETCONF, nil); !isShell && !isNETCONF {
			continue
		}
		go ssh.DiscardRequests(requests)
		if isNETCONF {
			return s.NETCONF(user, channel)
		}
		err := s.Shell(user, newTerminal(channel, int(pty.Width), int(pty.Height)))
		if err == nil {
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{}))
		}
		return err
	}
	return nil
}

// IsKey reports whether a line in the format of authorized_keys holds key.
func IsKey(line string, key ssh.PublicKey) bool {
	known, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	return err == nil && bytes.Equal(known.Marshal(), key.Marshal())
}
