package eos

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/lab/eos/internal/config"
	"goproxy/internal/lab/internal/passhash"
	"goproxy/internal/lab/internal/terminal"
)

// factoryHash stands for Options.Password.
const factoryHash = "$6$mock$admin" //nolint:gosec // A marker, which is the hash of nothing.

const apiSection = "management api http-commands"

// grantsAccess reports whether the running config passes a test. For CutDelay after a commit, the earlier one counts too.
func (s *Switch) grantsAccess(test func(top config.Section) bool) bool {
	s.lock()
	defer s.mu.Unlock()
	isRecent := s.replaced.config != nil && s.options.Now().Before(s.replaced.at.Add(s.options.CutDelay))
	return test(s.running.Top()) || isRecent && test(s.replaced.config.Top())
}

// servesAPI reports whether a client that could reach eAPI on the factory config still can.
func (s *Switch) servesAPI(overTLS bool) bool {
	return s.grantsAccess(func(top config.Section) bool { return keepsAPI(s.factory.Top(), top, overTLS) })
}

// keepsAPI requires only what held at the factory, so that a test can start from a fragment of a config.
func keepsAPI(factory, now config.Section, overTLS bool) bool {
	lost := func(holds func(top config.Section) bool) bool { return holds(factory) && !holds(now) }
	enabled := func(top config.Section) bool { return top.Find(apiSection).Has("no shutdown") }
	listens := func(top config.Section) bool {
		api := top.Find(apiSection)
		if overTLS {
			return !api.Has("no protocol https")
		}
		return api.Has("protocol http") || api.Value("protocol http port ") != ""
	}
	if lost(enabled) || lost(listens) {
		return false
	}
	line, host := managementPort(factory)
	addressed := func(top config.Section) bool {
		return hostOf(top.Find(line)) == host && !top.Find(line).Has("shutdown")
	}
	inVRF := func(top config.Section) bool { return servesVRF(top.Find(apiSection), vrfOf(top.Find(line))) }
	return host == "" || !lost(addressed) && !lost(inVRF)
}

// managementPort returns the line and the address of the first management port that has an address.
func managementPort(top config.Section) (line, host string) {
	for number, port := range top.All("interface Management") {
		if hostOf(port) != "" {
			return "interface Management" + number, hostOf(port)
		}
	}
	return "", ""
}

// hostOf returns an interface's address without its length, or "".
func hostOf(port config.Section) string {
	host, _, _ := strings.Cut(port.Value("ip address "), "/")
	return host
}

// servesVRF follows EOS in serving the default VRF unasked only while no VRF is named.
func servesVRF(api config.Section, vrf string) bool {
	return api.Find("vrf "+vrf).Has("no shutdown") || vrf == "default" && api.Value("vrf ") == ""
}

// admits checks a password against the local users.
func (s *Switch) admits(user, password string) bool {
	return s.CountLogin(s.grantsAccess(func(top config.Section) bool {
		stored := secretOf(top, user)
		standsForPassword := stored == factoryHash || user == s.options.Username && stored == secretOf(s.factory.Top(), user)
		return standsForPassword && password == s.options.Password ||
			stored == "nopassword" && password == "" || passhash.Matches(stored, password)
	}))
}

func (s *Switch) admitsKey(user string, key ssh.PublicKey) bool {
	return s.grantsAccess(func(top config.Section) bool {
		account := "username " + user
		return terminal.IsKey(top.Value(account+" ssh-key "), key) || terminal.IsKey(top.Value(account+" sshkey "), key)
	})
}

// secretOf returns a user's hash, "nopassword", or "" if there is no such user.
func secretOf(top config.Section, user string) string {
	account := top.Value("username " + user + " ")
	return account[strings.LastIndexByte(account, ' ')+1:]
}

// servesSSH reports whether a client that could reach SSH on the factory config still can.
func (s *Switch) servesSSH() bool {
	return s.grantsAccess(func(top config.Section) bool { return keepsSSH(s.factory.Top(), top) })
}

// keepsSSH follows EOS in serving every VRF unless told otherwise, where a VRF's own setting wins.
func keepsSSH(factory, now config.Section) bool {
	const section = "management ssh"
	service, vrf := now.Find(section), "default"
	if line, host := managementPort(factory); host != "" {
		current := now.Find(line)
		if hostOf(current) != host || current.Has("shutdown") {
			return false
		}
		vrf = vrfOf(current)
	}
	own := service.Find("vrf " + vrf)
	isOn := own.Has("no shutdown") || !own.Has("shutdown") && !service.Has("shutdown")
	return isOn && service.Value("server-port ") == factory.Find(section).Value("server-port ")
}

// servesGNMI reports whether a client that could reach gNMI on the factory config still can.
func (s *Switch) servesGNMI() bool {
	// What a client depends on: each open transport, and each management address.
	endpoints := func(top config.Section) (all []string) {
		for _, transport := range top.Find(gnmiSection).All("transport grpc ") {
			if !transport.Has("shutdown") {
				all = append(all, fmt.Sprint(transport.Value("port "), " ", transport.Value("vrf "), " ", transport.Value("ssl profile ") != ""))
			}
		}
		for _, port := range top.All("interface Management") {
			if hostOf(port) != "" && !port.Has("shutdown") {
				all = append(all, hostOf(port)+" "+vrfOf(port))
			}
		}
		return all
	}
	return s.grantsAccess(func(top config.Section) bool {
		remaining := endpoints(top)
		return !slices.ContainsFunc(endpoints(s.factory.Top()), func(needed string) bool { return !slices.Contains(remaining, needed) })
	})
}
