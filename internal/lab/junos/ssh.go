package junos

import (
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/internal/passhash"
	"goproxy/internal/lab/internal/terminal"
	"goproxy/internal/lab/junos/internal/config"
)

// ServeSSH serves the netconf subsystem on one connection, until that ends. While the config cuts access, it hangs up.
func (s *Switch) ServeSSH(conn net.Conn, hostKey ssh.Signer) {
	if !s.reachable() || !s.keeps("system", "services", "ssh") {
		_ = conn.Close()
		return
	}
	terminal.Server{
		PasswordPrompt: "Password:", Admits: s.admits, AdmitsKey: s.admitsKey, NETCONF: s.serveNETCONF,
		OffersNETCONF: func() bool { return s.keeps("system", "services", "netconf", "ssh") },
	}.Serve(conn, hostKey)
}

func (s *Switch) admits(user, password string) bool {
	s.lock()
	defer s.mu.Unlock()
	stored := credentials(s.running(), user).Find("encrypted-password").Value()
	fromFactory := stored != "" && stored == credentials(s.factory, user).Find("encrypted-password").Value()
	return s.CountLogin(fromFactory && password == s.options.Password || passhash.Matches(stored, password))
}

func (s *Switch) admitsKey(user string, key ssh.PublicKey) bool {
	s.lock()
	defer s.mu.Unlock()
	known := credentials(s.running(), user)
	lines := slices.Concat(known.All("ssh-rsa"), known.All("ssh-ecdsa"), known.All("ssh-ed25519"))
	return slices.ContainsFunc(lines, func(line *config.Node) bool { return terminal.IsKey(line.Name(), key) })
}

func credentials(top *config.Node, user string) *config.Node {
	if user == "root" && top.Find("system", "services", "ssh", "root-login").Value() == "allow" {
		return top.Find("system", "root-authentication")
	}
	return top.Find("system", "login", "user "+user, "authentication")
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
