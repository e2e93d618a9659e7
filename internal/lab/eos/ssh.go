package eos

import (
	"bytes"
	"errors"
	"net"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/eos/internal/config"
)

var errDenied = errors.New("permission denied")

// ServeSSH serves the command line on one connection, until that ends. Each command
// that is typed counts as a request. While the config cuts access, it hangs up.
func (s *Switch) ServeSSH(conn net.Conn, hostKey ssh.Signer) {
	var shells sync.WaitGroup
	defer shells.Wait()
	defer conn.Close()
	if !s.servesSSH() {
		return
	}
	client, channels, requests, err := ssh.NewServerConn(conn, s.sshConfig(hostKey))
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() != "session" {
			_ = offer.Reject(ssh.Prohibited, "only sessions are served")
		} else if channel, requests, err := offer.Accept(); err == nil {
			shells.Go(func() { s.serveSession(conn, client.User(), channel, requests) })
		}
	}
}

// sshConfig takes a password in both of the ways that EOS can be set to.
func (s *Switch) sshConfig(hostKey ssh.Signer) *ssh.ServerConfig {
	verdict := func(admitted bool) (*ssh.Permissions, error) {
		if !admitted {
			return nil, errDenied
		}
		return &ssh.Permissions{}, nil
	}
	server := &ssh.ServerConfig{
		BannerCallback: func(ssh.ConnMetadata) string { return s.banner("login") },
		PasswordCallback: func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return verdict(s.admits(client.User(), string(password)))
		},
		KeyboardInteractiveCallback: func(client ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			return verdict(err == nil && s.admits(client.User(), answers[0]))
		},
		PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return verdict(s.admitsKey(client.User(), key))
		},
	}
	server.AddHostKey(hostKey)
	return server
}

// serveSession waits for a terminal and a shell to be asked for, and runs the shell.
func (s *Switch) serveSession(conn net.Conn, user string, channel ssh.Channel, requests <-chan *ssh.Request) {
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
		if newShell(s, user, newTerminal(channel, int(pty.Width), int(pty.Height))).serve() != nil {
			_ = conn.Close()
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{}))
		return
	}
}

func (s *Switch) banner(kind string) string {
	s.lock()
	defer s.mu.Unlock()
	return s.running.Top().Find("banner " + kind).Body()
}

func (s *Switch) admitsKey(user string, key ssh.PublicKey) bool {
	s.lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.inEffect(), func(c *config.Config) bool {
		for _, keyword := range []string{" ssh-key ", " sshkey "} {
			known, _, _, _, err := ssh.ParseAuthorizedKey([]byte(c.Top().Value("username " + user + keyword)))
			if err == nil && bytes.Equal(known.Marshal(), key.Marshal()) {
				return true
			}
		}
		return false
	})
}

// servesSSH reports whether a client that could reach SSH on the factory config still can.
func (s *Switch) servesSSH() bool {
	s.lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.inEffect(), func(c *config.Config) bool { return keepsSSH(s.factory.Top(), c.Top()) })
}

// keepsSSH follows EOS in serving every VRF unless told otherwise, where a VRF's own setting wins.
func keepsSSH(factory, now config.Section) bool {
	const section = "management ssh"
	service, vrf := now.Find(section), "default"
	for number, port := range factory.All("interface Management") {
		if hostOf(port) == "" {
			continue
		}
		current := now.Find("interface Management" + number)
		if hostOf(current) != hostOf(port) || current.Has("shutdown") {
			return false
		}
		vrf = vrfOf(current)
		break
	}
	own := service.Find("vrf " + vrf)
	isOn := own.Has("no shutdown") || !own.Has("shutdown") && !service.Has("shutdown")
	return isOn && service.Value("server-port ") == factory.Find(section).Value("server-port ")
}
