package hoptest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"testing"

	"golang.org/x/crypto/ssh"

	"goproxy/internal/testkit"
)

// NewKey makes an SSH key.
func NewKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	testkit.Must(t, err)
	return key, signer
}

// SSHConfig returns that of a server that accepts the password, and its key's fingerprint.
func SSHConfig(t *testing.T) (config *ssh.ServerConfig, fingerprint string) {
	config = &ssh.ServerConfig{PasswordCallback: func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if client.User() != User || string(password) != Password {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}}
	_, key := NewKey(t)
	config.AddHostKey(key)
	return config, ssh.FingerprintSHA256(key.PublicKey())
}

// JumpHost runs an SSH server that leads to target.
func JumpHost(t *testing.T, config *ssh.ServerConfig, target string) *Server {
	return Serve(t, func(s *Server, conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for request := range channels {
			var asked struct {
				Host string
				Port uint32
				Rest []byte `ssh:"rest"`
			}
			_ = ssh.Unmarshal(request.ExtraData(), &asked)
			s.Asked.Store(fmt.Sprintf("%s:%d", asked.Host, asked.Port))
			if far, err := net.Dial("tcp", target); err != nil {
				_ = request.Reject(ssh.ConnectionFailed, "no way")
			} else if channel, requests, err := request.Accept(); err == nil {
				go ssh.DiscardRequests(requests)
				go splice(channel, far)
			}
		}
	})
}
