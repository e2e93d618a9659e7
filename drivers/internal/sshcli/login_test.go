package sshcli_test

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/value"
)

func TestLoginByAgent(t *testing.T) {
	key, signer := hoptest.NewKey(t)
	keyring := agent.NewKeyring()
	testkit.Must(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	socket := filepath.Join(t.TempDir(), "agent")
	t.Setenv("SSH_AUTH_SOCK", socket)
	listener, err := net.Listen("unix", socket)
	testkit.Must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, conn) // until the client has logged in, or failed to
			conn.Close()
		}
	}()

	r := newRig(t, eos.Options{})
	r.login.Password = ""
	_, err = run(t.Context(), r.client(), "show version")
	hoptest.Expect(t, err, "refused", "the keys in the agent")
	r.exec("configure", "username admin ssh-key "+string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
	expectHostname(t, r.client(), "sw1")
}

func TestKnownHosts(t *testing.T) {
	r := newRig(t, eos.Options{})
	address := fmt.Sprint("127.0.0.1:", r.server.Port())
	var hostKey ssh.PublicKey
	seen := errors.New("seen")
	_, err := ssh.Dial("tcp", address, &ssh.ClientConfig{HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
		hostKey = key
		return seen
	}})
	if !errors.Is(err, seen) {
		t.Fatal(err)
	}
	list := func(host string, key ssh.PublicKey) {
		r.login.Options = value.NewDict("port", r.server.Port(), "known_hosts", hoptest.File(t, knownhosts.Line([]string{host}, key)+"\n"))
	}

	_, other := hoptest.NewKey(t)
	list(address, other.PublicKey())
	_, err = run(t.Context(), r.client(), "show version")
	hoptest.Expect(t, err, "host key has changed", r.server.Fingerprint())
	list("sw2", hostKey)
	_, err = run(t.Context(), r.client(), "show version")
	hoptest.Expect(t, err, "host key is not in")
	if r.Requests() > 0 {
		t.Errorf("an untrusted switch got %d commands", r.Requests())
	}
	list(address, hostKey)
	expectHostname(t, r.client(), "sw1")
}
