package terminal

import (
	"errors"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

var errDenied = errors.New("permission denied")

// A Server says who may log in over SSH, and what they meet.
type Server struct {
	Banner    func() string
	Admits    func(user, password string) bool
	AdmitsKey func(user string, key ssh.PublicKey) bool // nil admits no key
	// Shell returns nil once the user has logged out. An error cuts the connection.
	Shell func(user string, t *Terminal) error
}

// Serve serves one connection until that ends, and closes it.
func (s Server) Serve(conn net.Conn, hostKey ssh.Signer) {
	ServeSessions(conn, s.sshConfig(hostKey), s.serveSession)
}

// ServeSessions logs a client in, and has serve run each session that it opens.
// Once the connection has ended, it closes that and waits for them.
func ServeSessions(conn net.Conn, config *ssh.ServerConfig, serve func(conn net.Conn, user string, channel ssh.Channel, requests <-chan *ssh.Request)) {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	defer conn.Close()
	client, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() != "session" {
			_ = offer.Reject(ssh.Prohibited, "only sessions are served")
		} else if channel, requests, err := offer.Accept(); err == nil {
			sessions.Go(func() { serve(conn, client.User(), channel, requests) })
		}
	}
}

// sshConfig takes a password in both of the ways that a switch can be set to.
func (s Server) sshConfig(hostKey ssh.Signer) *ssh.ServerConfig {
	verdict := func(admitted bool) (*ssh.Permissions, error) {
		if !admitted {
			return nil, errDenied
		}
		return &ssh.Permissions{}, nil
	}
	server := &ssh.ServerConfig{
		BannerCallback: func(ssh.ConnMetadata) string { return s.Banner() },
		PasswordCallback: func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return verdict(s.Admits(client.User(), string(password)))
		},
		KeyboardInteractiveCallback: func(client ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			return verdict(err == nil && s.Admits(client.User(), answers[0]))
		},
		PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return verdict(s.AdmitsKey != nil && s.AdmitsKey(client.User(), key))
		},
	}
	server.AddHostKey(hostKey)
	return server
}

// serveSession waits for a terminal and a shell to be asked for, and runs the shell.
func (s Server) serveSession(conn net.Conn, user string, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	var pty struct {
		Kind          string
		Width, Height uint32
		Rest          []byte `ssh:"rest"`
	}
	for request := range requests {
		starts := request.Type == "shell" && pty.Kind != ""
		_ = request.Reply(starts || request.Type == "pty-req" && ssh.Unmarshal(request.Payload, &pty) == nil, nil)
		if !starts {
			continue
		}
		go ssh.DiscardRequests(requests)
		if s.Shell(user, newTerminal(channel, int(pty.Width), int(pty.Height))) != nil {
			_ = conn.Close()
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{}))
		return
	}
}
