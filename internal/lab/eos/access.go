package eos

import (
	"strings"

	"goproxy/internal/lab/eos/internal/config"
)

// factoryHash stands for Options.Password.
const factoryHash = "$6$mock$admin" //nolint:gosec // A marker, which is the hash of nothing.

const apiSection = "management api http-commands"

// inEffect returns the configs that can grant access: for CutDelay after a commit, the earlier one too.
func (s *Switch) inEffect() []*config.Config {
	if s.replaced.config != nil && s.options.Now().Before(s.replaced.at.Add(s.options.CutDelay)) {
		return []*config.Config{s.running, s.replaced.config}
	}
	return []*config.Config{s.running}
}

// servesAPI reports whether a client that could reach eAPI on the factory config still can.
func (s *Switch) servesAPI(overTLS bool) bool {
	s.lock()
	defer s.mu.Unlock()
	for _, c := range s.inEffect() {
		if keepsAPI(s.factory.Top(), c.Top(), overTLS) {
			return true
		}
	}
	return false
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
	s.lock()
	defer s.mu.Unlock()
	isLoginUser := user == s.options.Username
	original := secretOf(s.factory, user)
	for _, c := range s.inEffect() {
		stored := secretOf(c, user)
		standsForPassword := stored == factoryHash || isLoginUser && stored == original
		if standsForPassword && password == s.options.Password ||
			stored == "nopassword" && password == "" || config.HashOf(password, stored) {
			return true
		}
	}
	return s.CountLogin(false)
}

// secretOf returns a user's hash, "nopassword", or "" if there is no such user.
func secretOf(c *config.Config, user string) string {
	account := c.Top().Value("username " + user + " ")
	return account[strings.LastIndexByte(account, ' ')+1:]
}
