package junos

import (
	"bytes"
	"errors"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/internal/terminal"
	"goproxy/internal/lab/junos/internal/config"
)

var errDenied = errors.New("permission denied")

// ServeSSH serves the netconf subsystem on one connection, until that ends. While the config cuts access, it hangs up.
func (s *Switch) ServeSSH(conn net.Conn, hostKey ssh.Signer) {
	if !s.reachable() || !s.keeps("system", "services", "ssh") {
		_ = conn.Close()
		return
	}
	terminal.ServeSessions(conn, s.sshConfig(hostKey), s.serveChannel)
}

func (s *Switch) serveChannel(conn net.Conn, user string, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var subsystem struct{ Name string }
		starts := request.Type == "subsystem" && ssh.Unmarshal(request.Payload, &subsystem) == nil &&
			subsystem.Name == "netconf" && s.keeps("system", "services", "netconf", "ssh")
		if _ = request.Reply(starts, nil); !starts {
			continue
		}
		go ssh.DiscardRequests(requests)
		if s.serveNETCONF(user, channel) != nil {
			_ = conn.Close()
		}
		return
	}
}

func (s *Switch) sshConfig(hostKey ssh.Signer) *ssh.ServerConfig {
	login := func(client ssh.ConnMetadata, proves func(authentication *config.Node) bool) (*ssh.Permissions, error) {
		s.lock()
		defer s.mu.Unlock()
		if !proves(credentials(s.running(), client.User())) {
			return nil, errDenied
		}
		return &ssh.Permissions{}, nil
	}
	withPassword := func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		return login(client, func(authentication *config.Node) bool {
			stored := authentication.Find("encrypted-password").Value()
			fromFactory := stored != "" && stored == credentials(s.factory, client.User()).Find("encrypted-password").Value()
			return s.CountLogin(fromFactory && string(password) == s.options.Password || config.HashOf(string(password), stored))
		})
	}
	server := &ssh.ServerConfig{
		PasswordCallback: withPassword,
		KeyboardInteractiveCallback: func(client ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password:"}, []bool{false})
			if err != nil {
				return nil, err
			}
			return withPassword(client, []byte(answers[0]))
		},
		PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return login(client, func(authentication *config.Node) bool { return listsKey(authentication, key) })
		},
	}
	server.AddHostKey(hostKey)
	return server
}

func credentials(top *config.Node, user string) *config.Node {
	if user == "root" && top.Find("system", "services", "ssh", "root-login").Value() == "allow" {
		return top.Find("system", "root-authentication")
	}
	return top.Find("system", "login", "user "+user, "authentication")
}

func listsKey(authentication *config.Node, key ssh.PublicKey) bool {
	for _, keyword := range []string{"ssh-rsa", "ssh-ecdsa", "ssh-ed25519"} {
		for _, line := range authentication.All(keyword) {
			known, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line.Name()))
			if err == nil && bytes.Equal(known.Marshal(), key.Marshal()) {
				return true
			}
		}
	}
	return false
}

// keeps reports whether the running config has a statement, or the factory's lacked it too.
// Services and users are checked only at login, so sessions that are open outlive them.
func (s *Switch) keeps(path ...string) bool {
	s.lock()
	defer s.mu.Unlock()
	return s.factory.Find(path...) == nil || s.running().Find(path...) != nil
}

// reachable reports whether the management port is up and has the addresses that it came with.
func (s *Switch) reachable() bool {
	s.lock()
	defer s.mu.Unlock()
	for _, port := range s.factory.Find("interfaces").All("") {
		if !isManagement(port.Name()) {
			continue
		}
		now := s.running().Find("interfaces", port.Name())
		for _, address := range port.Find("unit 0", "family inet").All("address") {
			if now.Find("unit 0", "family inet", "address "+address.Name()) == nil || now.Find("disable") != nil || now.Find("unit 0", "disable") != nil {
				return false
			}
		}
	}
	return true
}

func isManagement(port string) bool {
	kind := strings.TrimRight(port, "0123456789")
	return kind == "me" || kind == "em" || kind == "fxp" || kind == "vme"
}
