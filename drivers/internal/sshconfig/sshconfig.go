// Package sshconfig reads from OpenSSH's client configuration how a host is reached.
//
// It runs no command. What would change the way to a host and cannot be followed
// is an error that names the file and the line; other directives are ignored.
package sshconfig

import (
	"cmp"
	"os"
	"strconv"
	"strings"
)

// Source is a configuration file.
type Source struct {
	Files *Files
	Path  string
	// Dir is where relative paths start.
	Dir string
}

// Host is what a file says of one name. The zero value says nothing.
type Host struct {
	// Name is the real one, or the address.
	Name string
	// User and Port are zero unless they are set.
	User string
	Port int

	IdentityFiles, CertificateFiles []string
	// IdentitiesOnly leaves out those of the agent's keys that are not among IdentityFiles.
	IdentitiesOnly bool
	// Agent is its socket, if that is not the one in the environment.
	Agent string

	KnownHostsFiles, GlobalKnownHostsFiles []string
	HostKeyAlias                           string
	// AcceptsNewKey is set if a host need not be in those files.
	AcceptsNewKey bool
}

// Lookup returns what the file says of a name, and the jump hosts on the way, the nearest to us first.
// A user wins over the file's. With direct, the file's way is left out.
func (s Source) Lookup(name, user string, direct bool) (host Host, jumps []Host, _ error) {
	var given []directive
	if user != "" {
		given = append(given, directive{key: "user", words: []string{user}})
	}
	if direct {
		given = append(given, directive{key: "proxyjump", words: []string{"none"}})
	}
	l, err := s.lookUp(name, given)
	if err != nil {
		return Host{}, nil, err
	}
	if jumps, err = l.jumps(maxJumps); err != nil {
		return Host{}, nil, err
	}
	host, err = l.host()
	return host, jumps, err
}

// lookUp takes directives that win over the file's, as those on ssh's command line do.
func (s Source) lookUp(name string, given []directive) (*lookup, error) {
	l := &lookup{Source: s, alias: name, found: map[string]directive{}}
	for _, d := range given {
		_ = l.set(d, nil) // which returns only its doubt
	}
	return l, l.walk(s.Path, 0, nil)
}

func (l *lookup) host() (h Host, err error) {
	for _, key := range []string{"canonicalizehostname", "bindaddress", "bindinterface", "revokedhostkeys"} {
		if !l.isOneOf(key, "", "no", "false", "none") {
			return h, l.found[key].fault("goproxy cannot honour it, and it applies to %s", l.alias)
		}
	}
	h = Host{
		Name: l.hostName(), User: l.value("user"), HostKeyAlias: strings.ToLower(l.value("hostkeyalias")),
		IdentitiesOnly: l.isOneOf("identitiesonly", "yes", "true"),
		AcceptsNewKey:  l.isOneOf("stricthostkeychecking", "no", "off", "false", "accept-new"),
	}
	if d, ok := l.found["hostname"]; ok && (h.Name == "" || strings.ContainsAny(h.Name, "/@?# \t") || strings.Count(h.Name, ":") == 1) {
		return h, d.fault("must be only a name or an address")
	}
	if d, ok := l.found["port"]; ok {
		port, err := strconv.ParseUint(d.words[0], 10, 16)
		if err != nil || port == 0 {
			return h, d.fault("needs a port from 1 to 65535")
		}
		h.Port = int(port)
	}
	var agent []string
	for key, paths := range map[string]*[]string{
		"identityfile": &h.IdentityFiles, "certificatefile": &h.CertificateFiles, "identityagent": &agent,
		"userknownhostsfile": &h.KnownHostsFiles, "globalknownhostsfile": &h.GlobalKnownHostsFiles,
	} {
		if *paths, err = l.paths(key); err != nil {
			return h, err
		}
	}
	if variable, ok := strings.CutPrefix(l.value("identityagent"), "$"); ok && !strings.HasPrefix(variable, "{") {
		h.Agent = cmp.Or(os.Getenv(variable), os.DevNull)
	} else if agent != nil && l.value("identityagent") != "SSH_AUTH_SOCK" {
		h.Agent = agent[0]
	}
	return h, nil
}

// jumpHost adds the defaults of ssh, which is what logs in to a jump host under Salt.
func (l *lookup) jumpHost() (Host, error) {
	h, err := l.host()
	h.User, h.Port = l.user(), cmp.Or(h.Port, 22)
	if h.IdentityFiles == nil {
		h.IdentityFiles = []string{inHome(".ssh/id_rsa"), inHome(".ssh/id_ecdsa"), inHome(".ssh/id_ed25519")}
	}
	if h.GlobalKnownHostsFiles == nil {
		h.GlobalKnownHostsFiles = []string{"/etc/ssh/ssh_known_hosts"}
	}
	return h, err
}
