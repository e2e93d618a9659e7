package eos

import (
	"net"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/terminal"
)

// ServeSSH serves the command line on one connection, until that ends. Each command
// that is typed counts as a request. While the config cuts access, it hangs up.
func (s *Switch) ServeSSH(conn net.Conn, hostKey ssh.Signer) {
	if !s.servesSSH() {
		_ = conn.Close()
		return
	}
	terminal.Server{
		Banner: s.banner("login"), PasswordPrompt: "Password: ", Admits: s.admits, AdmitsKey: s.admitsKey, Shell: s.serveShell,
	}.Serve(conn, hostKey)
}

func (s *Switch) banner(kind string) string {
	s.lock()
	defer s.mu.Unlock()
	return s.running.Top().Find("banner " + kind).Body()
}

// servesSSH reports whether a client that could reach SSH on the factory config still can.
func (s *Switch) servesSSH() bool {
	return s.grantsAccess(func(top config.Section) bool { return keepsSSH(s.factory.Top(), top) })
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
