package sshclient

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"goproxy/drivers/internal/pin"
)

// hostKeyPolicy returns the check of the server's key, and the algorithms to ask for.
func (t Target) hostKeyPolicy(algorithms []string) (check func(ssh.PublicKey) error, preferred []string, err error) {
	if t.pin.IsSet() {
		return func(key ssh.PublicKey) error { return t.pin.Check(key.Marshal()) }, algorithms, nil
	}
	callback, err := knownhosts.New(t.knownHosts)
	if errors.Is(err, fs.ErrNotExist) {
		return t.unknown, algorithms, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("optional_args:known_hosts: %w", err)
	}
	// The name decides. The peer's address may be a proxy's.
	lookUp := func(key ssh.PublicKey) error { return callback(t.Address, &net.TCPAddr{}, key) }
	check = func(key ssh.PublicKey) error {
		err := lookUp(key)
		switch mismatch, ok := errors.AsType[*knownhosts.KeyError](err); {
		case !ok:
			return err
		case len(mismatch.Want) == 0:
			return t.unknown(key)
		default:
			known := mismatch.Want[0]
			return fmt.Errorf("its host key has changed: the fingerprint is %s, but %s:%d has %s; if you know why, replace that line",
				ssh.FingerprintSHA256(key), known.Filename, known.Line, ssh.FingerprintSHA256(known.Key))
		}
	}
	return check, t.prefer(knownKeys(lookUp), algorithms), nil
}

// knownKeys lists the server's lines in the file, which only a mismatch reveals.
func knownKeys(lookUp func(ssh.PublicKey) error) []knownhosts.KnownKey {
	unknownKey, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // fails only for another size
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](lookUp(unknownKey)); ok {
		return mismatch.Want
	}
	return nil
}

// prefer puts first what the file can vouch for. A server has several keys, and
// any other would look like a changed one.
func (t Target) prefer(known []knownhosts.KnownKey, algorithms []string) (preferred []string) {
	text, _ := os.ReadFile(t.knownHosts) // for the markers, which knownhosts keeps to itself
	lines := strings.Split(string(text), "\n")
	for _, entry := range known {
		isAuthority := entry.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[entry.Line-1]), "@cert-authority")
		for _, algorithm := range algorithms {
			if isAuthority {
				preferred = append(preferred, algorithm+"-cert-v01@openssh.com")
			} else if kind := entry.Key.Type(); algorithm == kind || kind == ssh.KeyAlgoRSA && strings.HasPrefix(algorithm, "rsa-") {
				preferred = append(preferred, algorithm)
			}
		}
	}
	others := slices.DeleteFunc(slices.Clone(algorithms), func(algorithm string) bool { return slices.Contains(preferred, algorithm) })
	return append(preferred, others...)
}

func (t Target) unknown(key ssh.PublicKey) error {
	return fmt.Errorf(`its host key is not in %s. Log in once with ssh, or add one of these to proxy:optional_args:
  %[2]sfingerprint: %[3]s  (trust the key seen first, and refuse any other)
  %[2]sfingerprint: '%[4]s'  (trust only this one)
  known_hosts: FILE  (another file that lists it)`,
		t.knownHosts, t.prefix, pin.FirstUse, ssh.FingerprintSHA256(key))
}
