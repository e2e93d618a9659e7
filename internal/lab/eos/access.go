package eos

import (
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
	lingers := s.replaced.config != nil && s.options.Now().Before(s.replaced.at.Add(s.options.CutDelay))
	return test(s.running.Top()) || lingers && test(s.replaced.config.Top())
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
	for number, port := range factory.All("interface Management") {
		host := hostOf(port)
		if host == "" {
			continue
		}
		find := func(top config.Section) config.Section { return top.Find("interface Management" + number) }
		addressed := func(top config.Section) bool {
			return hostOf(find(top)) == host && !find(top).Has("shutdown")
		}
		inVRF := func(top config.Section) bool {
			return servesVRF(top.Find(apiSection), vrfOf(find(top)))
		}
		return !lost(addressed) && !lost(inVRF)
	}
	return true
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
